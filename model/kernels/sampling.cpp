#include "model/kernels/kernels.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/sampling.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

/// One of the four pixels around a sampling point.
struct Corner {
    Index output;  ///< offset of the query's result
    Index point;   ///< index of the point's weight
    Index value;   ///< offset of the pixel's values
    float share;   ///< its bilinear weight
    float slope_x; ///< derivatives of the share by the location
    float slope_y;
};

/// Visits the corners that lie inside their map; the others are the zero padding.
template <typename Visit>
HWY_INLINE void for_corners(const SamplingProblem& p, Index head, const Visit& visit) {
    for (Index query = 0; query < p.queries; ++query) {
        const Index slot = query * p.heads + head;
        Index first_token = 0;
        for (Index level = 0; level < p.levels; ++level) {
            const Index height = p.level_sizes[2 * level];
            const Index width = p.level_sizes[2 * level + 1];
            const auto h = static_cast<float>(height);
            const auto w = static_cast<float>(width);
            for (Index k = 0; k < p.points; ++k) {
                const Index point = (slot * p.levels + level) * p.points + k;
                const float x = p.in.locations[2 * point] * w - 0.5F;
                const float y = p.in.locations[2 * point + 1] * h - 0.5F;
                if (!(x > -1 && x < w && y > -1 && y < h)) // also skips NaN
                    continue;
                const float left = std::floor(x);
                const float top = std::floor(y);
                for (Index corner = 0; corner < 4; ++corner) {
                    const bool right = corner % 2 == 1;
                    const bool below = corner >= 2;
                    const Index column = static_cast<Index>(left) + (right ? 1 : 0);
                    const Index row = static_cast<Index>(top) + (below ? 1 : 0);
                    if (column < 0 || column >= width || row < 0 || row >= height)
                        continue;
                    const float sx = right ? x - left : 1 - (x - left);
                    const float sy = below ? y - top : 1 - (y - top);
                    const Index token = first_token + row * width + column;
                    visit(Corner{slot * p.depth, point, (token * p.heads + head) * p.depth, sx * sy,
                                 (right ? w : -w) * sy, (below ? h : -h) * sx});
                }
            }
            first_token += height * width;
        }
    }
}

} // namespace

void sample(const SamplingProblem& p, Index head, float* y) {
    for_corners(p, head, [&](const Corner& corner) HWY_ATTR {
        const float weight = p.in.weights[corner.point] * corner.share;
        for_channels(p.depth, [&](auto d, Index c) HWY_ATTR {
            const auto value = hn::LoadU(d, p.in.values + corner.value + c);
            add_to(d, y + corner.output + c, hn::Mul(value, hn::Set(d, weight)));
        });
    });
}

void sample_grad(const SamplingProblem& p, Index head, const float* grad_y,
                 const SamplingTensors<float>& grad) {
    for_corners(p, head, [&](const Corner& corner) HWY_ATTR {
        const float weight = p.in.weights[corner.point];
        Dot dot;
        for_channels(p.depth, [&](auto d, Index c) HWY_ATTR {
            const auto g = hn::LoadU(d, grad_y + corner.output + c);
            dot.add(d, g, hn::LoadU(d, p.in.values + corner.value + c));
            add_to(d, grad.values + corner.value + c,
                   hn::Mul(g, hn::Set(d, weight * corner.share)));
        });
        const float total = dot.total();
        grad.weights[corner.point] += total * corner.share;
        grad.locations[2 * corner.point] += total * weight * corner.slope_x;
        grad.locations[2 * corner.point + 1] += total * weight * corner.slope_y;
    });
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(sample);
HWY_EXPORT(sample_grad);

void sampling_forward(const SamplingProblem& problem, Index head, float* y) {
    HWY_DYNAMIC_DISPATCH(sample)(problem, head, y);
}

void sampling_backward(const SamplingProblem& problem, Index head, const float* grad_y,
                       const SamplingTensors<float>& grad) {
    HWY_DYNAMIC_DISPATCH(sample_grad)(problem, head, grad_y, grad);
}

} // namespace fvrt::kernels
#endif
