#include "model/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/sampling.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

/// Offsets that belong to one corner of one sampling point.
struct Place {
    Index point;    ///< into the weights
    Index pixel;    ///< into the map
    Index channels; ///< into the result
    Index coverage; ///< into the result
};

template <typename Visit>
HWY_INLINE void for_places(const SamplingProblem& p, const Visit& visit) {
    const SamplingShape& s = p.shape;
    const MapShape& map = s.maps[p.level];
    const Index first_pixel = p.image * map.height * map.width;
    for (Index query = p.image * s.queries; query < (p.image + 1) * s.queries; ++query) {
        for (Index head = 0; head < s.heads; ++head) {
            const Index row = (head * s.images * s.queries + query) * s.columns;
            const Index first = ((query * s.heads + head) * s.levels + p.level) * s.points;
            for (Index point = first; point < first + s.points; ++point)
                for_corners(map, p.in.locations + 2 * point, [&](const Corner& corner) HWY_ATTR {
                    visit(corner, Place{point, (first_pixel + corner.pixel) * map.channels,
                                        row + s.first_column[p.level],
                                        row + s.first_column[s.levels] + p.level});
                });
        }
    }
}

} // namespace

void sample(const SamplingProblem& p, float* y) {
    const Index channels = p.shape.maps[p.level].channels;
    for_places(p, [&](const Corner& corner, const Place& at) HWY_ATTR {
        const float weight = p.in.weights[at.point] * corner.share;
        const float* from = p.in.map + at.pixel;
        float* to = y + at.channels;
        for_channels(channels, [=](auto d, Index c) HWY_ATTR {
            add_to(d, to + c, hn::Mul(hn::LoadU(d, from + c), hn::Set(d, weight)));
        });
        y[at.coverage] += weight;
    });
}

void sample_grad(const SamplingProblem& p, const float* grad_y,
                 const SamplingTensors<float>& grad) {
    const Index channels = p.shape.maps[p.level].channels;
    for_places(p, [&](const Corner& corner, const Place& at) HWY_ATTR {
        const float weight = p.in.weights[at.point];
        const float share = weight * corner.share;
        const float* upstream = grad_y + at.channels;
        const float* values = p.in.map + at.pixel;
        float* to = grad.map + at.pixel;
        Dot dot;
        for_channels(channels, [=, &dot](auto d, Index c) HWY_ATTR {
            const auto g = hn::LoadU(d, upstream + c);
            dot.add(d, g, hn::LoadU(d, values + c));
            add_to(d, to + c, hn::Mul(g, hn::Set(d, share)));
        });
        const float total = dot.total() + grad_y[at.coverage];
        grad.weights[at.point] += total * corner.share;
        grad.locations[2 * at.point] += total * weight * corner.slope_x;
        grad.locations[2 * at.point + 1] += total * weight * corner.slope_y;
    });
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(sample);
HWY_EXPORT(sample_grad);

void sampling_forward(const SamplingProblem& problem, float* y) {
    HWY_DYNAMIC_DISPATCH(sample)(problem, y);
}

void sampling_backward(const SamplingProblem& problem, const float* grad_y,
                       const SamplingTensors<float>& grad) {
    HWY_DYNAMIC_DISPATCH(sample_grad)(problem, grad_y, grad);
}

} // namespace fvrt::kernels
#endif
