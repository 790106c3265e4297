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
    std::array<Index, taps> weight{}; ///< offsets among the pixel's weights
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
        around.weight[around.count++] = 4 * tap;
    }
    for (Index k = 0; k < 4; ++k)
        around.output[k] =
            ((2 * row + k / 2) * 2 * shape.width + 2 * column + k % 2) * shape.channels;
    return around;
}

using Weights = std::array<float, 4 * taps>;
using Outputs = hn::CappedTag<float, 4>;
constexpr Index output_lanes = hn::MaxLanes(Outputs{});

HWY_INLINE Weights softmax(const float* logits) {
    const Outputs d;
    Weights weights;
    for (Index k = 0; k < 4; k += output_lanes) {
        auto most = hn::LoadU(d, logits + k);
        for (Index at = k + 4; at < 4 * taps; at += 4)
            most = hn::Max(most, hn::LoadU(d, logits + at));
        for (Index at = k; at < 4 * taps; at += 4)
            hn::StoreU(hn::Sub(hn::LoadU(d, logits + at), most), d, &weights[at]);
    }
    for_channels(4 * taps, [&](auto wide, Index at) HWY_ATTR {
        hn::StoreU(exp_of_minus_abs(wide, hn::LoadU(wide, &weights[at])), wide, &weights[at]);
    });
    for (Index k = 0; k < 4; k += output_lanes) {
        auto sum = hn::Zero(d);
        for (Index at = k; at < 4 * taps; at += 4)
            sum = hn::Add(sum, hn::LoadU(d, &weights[at]));
        const auto share = hn::Div(hn::Set(d, 1.0F), sum);
        for (Index at = k; at < 4 * taps; at += 4)
            hn::StoreU(hn::Mul(hn::LoadU(d, &weights[at]), share), d, &weights[at]);
    }
    return weights;
}

HWY_INLINE void softmax_grad(const Weights& weights, const Weights& grad, float* grad_logits) {
    const Outputs d;
    for (Index k = 0; k < 4; k += output_lanes) {
        auto mean = hn::Zero(d);
        for (Index at = k; at < 4 * taps; at += 4)
            mean = hn::MulAdd(hn::LoadU(d, &weights[at]), hn::LoadU(d, &grad[at]), mean);
        for (Index at = k; at < 4 * taps; at += 4)
            hn::StoreU(hn::Mul(hn::LoadU(d, &weights[at]), hn::Sub(hn::LoadU(d, &grad[at]), mean)),
                       d, grad_logits + at);
    }
}

} // namespace

void reassemble(MapShape shape, Span rows, const float* x, const float* logits, float* y) {
    for (Index pixel = rows.begin * shape.width; pixel < rows.end * shape.width; ++pixel) {
        const Neighbourhood around = neighbourhood(shape, pixel / shape.width, pixel % shape.width);
        const Weights weights = softmax(logits + pixel * 4 * taps);
        for_channels(shape.channels, [&](auto d, Index c) HWY_ATTR {
            hn::Vec<decltype(d)> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
            for (Index i = 0; i < around.count; ++i) {
                const auto value = hn::LoadU(d, x + around.source[i] + c);
                const float* w = &weights[around.weight[i]];
#pragma GCC unroll 4
                for (Index k = 0; k < 4; ++k)
                    sums[k] = hn::MulAdd(value, hn::Set(d, w[k]), sums[k]);
            }
            for (Index k = 0; k < 4; ++k)
                hn::StoreU(sums[k], d, y + around.output[k] + c);
        });
    }
}

void reassemble_grad(MapShape shape, const float* x, const float* logits, const float* grad_y,
                     float* grad_x, float* grad_logits) {
    for (Index pixel = 0; pixel < shape.height * shape.width; ++pixel) {
        const Neighbourhood around = neighbourhood(shape, pixel / shape.width, pixel % shape.width);
        const Weights weights = softmax(logits + pixel * 4 * taps);
        Weights grad{};
        for (Index i = 0; i < around.count; ++i) {
            const float* w = &weights[around.weight[i]];
            Dot dots[4];
            for_channels(shape.channels, [&](auto d, Index c) HWY_ATTR {
                const auto value = hn::LoadU(d, x + around.source[i] + c);
                auto sum = hn::Zero(d);
#pragma GCC unroll 4
                for (Index k = 0; k < 4; ++k) {
                    const auto g = hn::LoadU(d, grad_y + around.output[k] + c);
                    sum = hn::MulAdd(g, hn::Set(d, w[k]), sum);
                    dots[k].add(d, g, value);
                }
                add_to(d, grad_x + around.source[i] + c, sum);
            });
            for (Index k = 0; k < 4; ++k)
                grad[around.weight[i] + k] = dots[k].total();
        }
        softmax_grad(weights, grad, grad_logits + pixel * 4 * taps);
    }
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(reassemble);
HWY_EXPORT(reassemble_grad);

void carafe_forward(MapShape shape, Span rows, const float* x, const float* logits, float* y) {
    HWY_DYNAMIC_DISPATCH(reassemble)(shape, rows, x, logits, y);
}

void carafe_backward(MapShape shape, const float* x, const float* logits, const float* grad_y,
                     float* grad_x, float* grad_logits) {
    HWY_DYNAMIC_DISPATCH(reassemble_grad)(shape, x, logits, grad_y, grad_x, grad_logits);
}

} // namespace fvrt::kernels
#endif
