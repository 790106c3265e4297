#include "model/kernels/kernels.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/carafe.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

constexpr Index side = carafe_side;
constexpr Index taps = carafe_taps;

/// A source pixel's neighbours inside the map, and the four output pixels that it makes.
struct Neighbourhood {
    Index count = 0;
    std::array<Index, taps> source{}; ///< offsets into x
    std::array<Index, taps> weight{}; ///< offsets of the first output's weights
    std::array<Index, 4> output{};    ///< offsets into y
};

Neighbourhood neighbourhood(MapShape shape, Index row, Index column) {
    Neighbourhood around;
    for (Index tap = 0; tap < taps; ++tap) {
        const Index y = row + tap / side - side / 2;
        const Index x = column + tap % side - side / 2;
        if (y < 0 || y >= shape.height || x < 0 || x >= shape.width)
            continue;
        around.source[around.count] = (y * shape.width + x) * shape.channels;
        around.weight[around.count++] = (row * shape.width + column) * 4 * taps + tap;
    }
    for (Index k = 0; k < 4; ++k)
        around.output[k] =
            ((2 * row + k / 2) * 2 * shape.width + 2 * column + k % 2) * shape.channels;
    return around;
}

} // namespace

void reassemble(MapShape shape, Span rows, const float* x, const float* weights, float* y) {
    for (Index pixel = rows.begin * shape.width; pixel < rows.end * shape.width; ++pixel) {
        const Neighbourhood around = neighbourhood(shape, pixel / shape.width, pixel % shape.width);
        for_channels(shape.channels, [&](auto d, Index c) HWY_ATTR {
            hn::Vec<decltype(d)> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
            for (Index i = 0; i < around.count; ++i) {
                const auto value = hn::LoadU(d, x + around.source[i] + c);
                const float* w = weights + around.weight[i];
#pragma GCC unroll 4
                for (Index k = 0; k < 4; ++k)
                    sums[k] = hn::MulAdd(value, hn::Set(d, w[k * taps]), sums[k]);
            }
            for (Index k = 0; k < 4; ++k)
                hn::StoreU(sums[k], d, y + around.output[k] + c);
        });
    }
}

void reassemble_grad(MapShape shape, const float* x, const float* weights, const float* grad_y,
                     float* grad_x, float* grad_weights) {
    for (Index pixel = 0; pixel < shape.height * shape.width; ++pixel) {
        const Neighbourhood around = neighbourhood(shape, pixel / shape.width, pixel % shape.width);
        for (Index i = 0; i < around.count; ++i) {
            const float* w = weights + around.weight[i];
            float* gw = grad_weights + around.weight[i];
            Dot dots[4];
            for_channels(shape.channels, [&](auto d, Index c) HWY_ATTR {
                const auto value = hn::LoadU(d, x + around.source[i] + c);
                auto sum = hn::Zero(d);
#pragma GCC unroll 4
                for (Index k = 0; k < 4; ++k) {
                    const auto g = hn::LoadU(d, grad_y + around.output[k] + c);
                    sum = hn::MulAdd(g, hn::Set(d, w[k * taps]), sum);
                    dots[k].add(d, g, value);
                }
                add_to(d, grad_x + around.source[i] + c, sum);
            });
            for (Index k = 0; k < 4; ++k)
                gw[k * taps] += dots[k].total();
        }
    }
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(reassemble);
HWY_EXPORT(reassemble_grad);

void carafe_forward(MapShape shape, Span rows, const float* x, const float* weights, float* y) {
    HWY_DYNAMIC_DISPATCH(reassemble)(shape, rows, x, weights, y);
}

void carafe_backward(MapShape shape, const float* x, const float* weights, const float* grad_y,
                     float* grad_x, float* grad_weights) {
    HWY_DYNAMIC_DISPATCH(reassemble_grad)(shape, x, weights, grad_y, grad_x, grad_weights);
}

} // namespace fvrt::kernels
#endif
