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

/// The rows above, at and below an output row.
using Window = std::array<const float*, 3>;

/// `zeros` stands in past the image's edge.
Window window_rows(const DepthwiseProblem& p, Index row, const std::vector<float>& zeros) {
    const Index stride = std::ssize(zeros);
    const Index y = row % p.shape.height;
    const float* middle = p.x + row * stride;
    return {y > 0 ? middle - stride : zeros.data(), middle,
            y + 1 < p.shape.height ? middle + stride : zeros.data()};
}

// Each column of three inputs is loaded once and feeds the outputs to its left, own and right.
void convolve_row(const DepthwiseProblem& p, Window in, float* out) {
    const Index channels = p.shape.channels;
    const Index width = p.shape.width;
    for_channels(channels, [&](auto d, Index c) HWY_ATTR {
        hn::Vec<decltype(d)> w[9];
        for (Index k = 0; k < 9; ++k)
            w[k] = hn::LoadU(d, p.taps + k * channels + c);
        const auto start = hn::LoadU(d, p.bias + c);
        auto left = start;
        auto own = start;
        for (Index column = 0; column < width; ++column) {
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
        hn::StoreU(left, d, out + (width - 1) * channels + c);
    });
}

void add_parameter_grad(MapShape shape, Window in, const float* g, float* grad) {
    const Index channels = shape.channels;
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

} // namespace

// A row is activated and gated while it is still in the cache.
void convolve(const DepthwiseProblem& problem, Span rows, float* y) {
    const DepthwiseProblem p = problem;
    const Index stride = p.shape.width * p.shape.channels;
    const std::vector<float> zeros(stride, 0.0F);
    for (Index row = rows.begin; row < rows.end; ++row) {
        const Index first = row * stride;
        convolve_row(p, window_rows(p, row, zeros), y + first);
        if (p.activation == Activation::None && p.gate == nullptr)
            continue;
        for_channels(stride, [&](auto d, Index i) HWY_ATTR {
            auto value = activate(d, p.activation, hn::LoadU(d, y + first + i)).value;
            if (p.gate != nullptr)
                value = hn::Mul(value, hn::LoadU(d, p.gate + first + i));
            hn::StoreU(value, d, y + first + i);
        });
    }
}

void convolve_grad(const DepthwiseProblem& problem, Span rows, const float* grad_y, float* g,
                   float* grad_gate, float* sums) {
    const DepthwiseProblem p = problem;
    const Index stride = p.shape.width * p.shape.channels;
    const std::vector<float> zeros(stride, 0.0F);
    for (Index row = rows.begin; row < rows.end; ++row) {
        const Index first = row * stride;
        const Window in = window_rows(p, row, zeros);
        if (p.activation == Activation::None && p.gate == nullptr) {
            add_parameter_grad(p.shape, in, grad_y + first, sums);
            continue;
        }
        convolve_row(p, in, g + first);
        for_channels(stride, [&](auto d, Index i) HWY_ATTR {
            const auto activated = activate(d, p.activation, hn::LoadU(d, g + first + i));
            auto upstream = hn::LoadU(d, grad_y + first + i);
            if (p.gate != nullptr) {
                hn::StoreU(hn::Mul(upstream, activated.value), d, grad_gate + first + i);
                upstream = hn::Mul(upstream, hn::LoadU(d, p.gate + first + i));
            }
            hn::StoreU(hn::Mul(upstream, activated.slope), d, g + first + i);
        });
        add_parameter_grad(p.shape, in, g + first, sums);
    }
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(convolve);
HWY_EXPORT(convolve_grad);

void depthwise_forward(const DepthwiseProblem& problem, Span rows, float* y) {
    HWY_DYNAMIC_DISPATCH(convolve)(problem, rows, y);
}

void depthwise_backward(const DepthwiseProblem& problem, Span rows, const float* grad_y, float* g,
                        float* grad_gate, float* sums) {
    HWY_DYNAMIC_DISPATCH(convolve_grad)(problem, rows, grad_y, g, grad_gate, sums);
}

} // namespace fvrt::kernels
#endif
