#include "model/kernels/kernels.h"

#include <span>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/sampling.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

/// One corner of one sampling point.
struct Tap {
    Corner corner;
    Index point;  ///< offset into the weights
    Index pixel;  ///< offset into the map
    float weight; ///< of the point, times the corner's share
};

/// Calls visit(taps, offset of the level's channels, offset of its coverage) for each head of each
/// query. The offsets are into the result.
template <typename Visit>
HWY_INLINE void for_heads(const SamplingProblem& p, const Visit& visit) {
    const SamplingShape& s = p.shape;
    const MapShape& map = s.maps[p.level];
    const Index first_pixel = p.image * map.height * map.width;
    const Index first_query = p.image * s.queries;
    std::vector<Tap> taps(4 * s.points);
    for (Index query = first_query + p.queries.begin; query < first_query + p.queries.end;
         ++query) {
        for (Index head = 0; head < s.heads; ++head) {
            const Index row = (head * s.images * s.queries + query) * s.columns;
            const Index first = ((query * s.heads + head) * s.levels + p.level) * s.points;
            size_t count = 0;
            for (Index point = first; point < first + s.points; ++point)
                for_corners(map, p.in.locations + 2 * point, [&](const Corner& corner) HWY_ATTR {
                    taps[count++] = {corner, point, (first_pixel + corner.pixel) * map.channels,
                                     p.in.weights[point] * corner.share};
                });
            visit(std::span<const Tap>(taps.data(), count), row + s.first_column[p.level],
                  row + s.first_column[s.levels] + p.level);
        }
    }
}

} // namespace

void sample(const SamplingProblem& p, float* y) {
    constexpr Index together = 4;
    const Index channels = p.shape.maps[p.level].channels;
    const Index whole = channels - channels % (together * lanes);
    for_heads(p, [&](std::span<const Tap> taps, Index at, Index coverage) HWY_ATTR {
        const auto gather = [&](auto d, Index c, auto count) HWY_ATTR {
            constexpr Index vectors = decltype(count)::value;
            hn::Vec<decltype(d)> sums[together] = {hn::Zero(d), hn::Zero(d), hn::Zero(d),
                                                   hn::Zero(d)};
            for (const Tap& tap : taps)
#pragma GCC unroll 4
                for (Index k = 0; k < vectors; ++k)
                    sums[k] = hn::MulAdd(hn::LoadU(d, p.in.map + tap.pixel + c + k * lanes),
                                         hn::Set(d, tap.weight), sums[k]);
            for (Index k = 0; k < vectors; ++k)
                hn::StoreU(sums[k], d, y + at + c + k * lanes);
        };
        for (Index c = 0; c < whole; c += together * lanes)
            gather(Floats{}, c, std::integral_constant<Index, together>());
        for_channels(channels - whole, [&](auto d, Index c) HWY_ATTR {
            gather(d, whole + c, std::integral_constant<Index, 1>());
        });
        y[coverage] = 0;
        for (const Tap& tap : taps)
            y[coverage] += tap.weight;
    });
}

void sample_grad(const SamplingProblem& p, const float* grad_y,
                 const SamplingTensors<float>& grad) {
    const Index channels = p.shape.maps[p.level].channels;
    for_heads(p, [&](std::span<const Tap> taps, Index at, Index coverage) HWY_ATTR {
        for (const Tap& tap : taps) {
            const float* upstream = grad_y + at;
            const float* values = p.in.map + tap.pixel;
            float* to = grad.map + tap.pixel;
            Dot dot;
            for_channels(channels, [=, &dot, share = tap.weight](auto d, Index c) HWY_ATTR {
                const auto g = hn::LoadU(d, upstream + c);
                dot.add(d, g, hn::LoadU(d, values + c));
                add_to(d, to + c, hn::Mul(g, hn::Set(d, share)));
            });
            const float total = dot.total() + grad_y[coverage];
            const float weight = p.in.weights[tap.point];
            grad.weights[tap.point] += total * tap.corner.share;
            grad.locations[2 * tap.point] += total * weight * tap.corner.slope_x;
            grad.locations[2 * tap.point + 1] += total * weight * tap.corner.slope_y;
        }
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
