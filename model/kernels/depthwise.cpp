#include "model/kernels/kernels.h"

#include <array>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

/// The rows above, at and below `row`, with `zeros` standing in past the image's edge.
std::array<const float*, 3> window_rows(MapShape shape, Index row, const float* x,
                                        const float* zeros) {
    const Index stride = shape.width * shape.channels;
    const Index y = row % shape.height;
    const float* middle = x + row * stride;
    return {y > 0 ? middle - stride : zeros, middle,
            y + 1 < shape.height ? middle + stride : zeros};
}

} // namespace

// Each column of three inputs is loaded once and feeds the outputs to its left, own and right.
void convolve(MapShape shape, Span rows, const float* x, const float* taps, const float* bias,
              float* y) {
    const Index channels = shape.channels;
    const std::vector<float> zeros(shape.width * channels, 0.0F);
    for (Index row = rows.begin; row < rows.end; ++row) {
        const auto in = window_rows(shape, row, x, zeros.data());
        float* out = y + row * shape.width * channels;
        for_channels(channels, [&](auto d, Index c) HWY_ATTR {
            hn::Vec<decltype(d)> w[9];
            for (Index k = 0; k < 9; ++k)
                w[k] = hn::LoadU(d, taps + k * channels + c);
            const auto start = hn::LoadU(d, bias + c);
            auto left = start;
            auto own = start;
            for (Index column = 0; column < shape.width; ++column) {
                const Index at = column * channels + c;
                auto right = start;
#pragma GCC unroll 3
                for (Index k = 0; k < 3; ++k) {
                    const auto value = hn::LoadU(d, in[k] + at);
                    left = hn::MulAdd(value, w[3 * k + 2], left);
                    own = hn::MulAdd(value, w[3 * k + 1], own);
                    right = hn::MulAdd(value, w[3 * k], right);
                }
                if (column > 0)
                    hn::StoreU(left, d, out + at - channels);
                left = own;
                own = right;
            }
            hn::StoreU(left, d, out + (shape.width - 1) * channels + c);
        });
    }
}

void parameter_grad(MapShape shape, Span rows, const float* x, const float* grad_y, float* grad) {
    const Index channels = shape.channels;
    const std::vector<float> zeros(shape.width * channels, 0.0F);
    for (Index row = rows.begin; row < rows.end; ++row) {
        const auto in = window_rows(shape, row, x, zeros.data());
        const float* g = grad_y + row * shape.width * channels;
        for_channels(channels, [&](auto d, Index c) HWY_ATTR {
            hn::Vec<decltype(d)> sums[10];
            for (auto& sum : sums)
                sum = hn::Zero(d);
            auto left = hn::Zero(d);
            auto own = hn::LoadU(d, g + c);
            for (Index column = 0; column < shape.width; ++column) {
                const Index at = column * channels + c;
                const auto right =
                    column + 1 < shape.width ? hn::LoadU(d, g + at + channels) : hn::Zero(d);
#pragma GCC unroll 3
                for (Index k = 0; k < 3; ++k) {
                    const auto value = hn::LoadU(d, in[k] + at);
                    sums[3 * k] = hn::MulAdd(value, right, sums[3 * k]);
                    sums[3 * k + 1] = hn::MulAdd(value, own, sums[3 * k + 1]);
                    sums[3 * k + 2] = hn::MulAdd(value, left, sums[3 * k + 2]);
                }
                sums[9] = hn::Add(sums[9], own);
                left = own;
                own = right;
            }
            for (Index k = 0; k < 10; ++k)
                add_to(d, grad + k * channels + c, sums[k]);
        });
    }
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(convolve);
HWY_EXPORT(parameter_grad);

void depthwise_forward(MapShape shape, Span rows, const float* x, const float* taps,
                       const float* bias, float* y) {
    HWY_DYNAMIC_DISPATCH(convolve)(shape, rows, x, taps, bias, y);
}

void depthwise_parameter_grad(MapShape shape, Span rows, const float* x, const float* grad_y,
                              float* grad) {
    HWY_DYNAMIC_DISPATCH(parameter_grad)(shape, rows, x, grad_y, grad);
}

} // namespace fvrt::kernels
#endif
