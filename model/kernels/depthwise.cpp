#include "model/kernels/kernels.h"

#include <algorithm>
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

/// Calls body(columns) on stretches of a row that stay in the first-level cache.
template <typename Body>
HWY_INLINE void for_stretches(MapShape shape, const Body& body) {
    const Index stretch = std::max<Index>(12, 2048 / shape.channels);
    for (Index begin = 0; begin < shape.width; begin += stretch)
        body(Span{begin, std::min(begin + stretch, shape.width)});
}

// Each column of three inputs is loaded once and feeds the outputs to its left, own and right.
void convolve_columns(const DepthwiseProblem& p, Window in, Span columns, float* out) {
    const Index channels = p.shape.channels;
    const Index end = std::min(columns.end + 1, p.shape.width);
    for_channels(channels, [&](auto d, Index c) HWY_ATTR {
        hn::Vec<decltype(d)> w[9];
#pragma GCC unroll 9
        for (Index k = 0; k < 9; ++k)
            w[k] = hn::LoadU(d, p.taps + k * channels + c);
        const auto start = hn::LoadU(d, p.bias + c);
        auto left = start;
        auto own = start;
        for (Index column = std::max<Index>(columns.begin - 1, 0); column < end; ++column) {
            const Index at = column * channels + c;
            auto right = start;
#pragma GCC unroll 3
            for (Index k = 0; k < 3; ++k) {
                const auto value = hn::LoadU(d, in[k] + at);
                left = hn::MulAdd(value, w[3 * k + 2], left);
                own = hn::MulAdd(value, w[3 * k + 1], own);
                right = hn::MulAdd(value, w[3 * k], right);
            }
            if (column > columns.begin)
                hn::StoreU(left, d, out + at - channels);
            left = own;
            own = right;
        }
        if (end == columns.end)
            hn::StoreU(left, d, out + (end - 1) * channels + c);
    });
}

bool is_plain(const DepthwiseProblem& p) {
    return p.activation == Activation::None && p.gate == nullptr;
}

/// `g` need only be known within `columns`.
void add_parameter_grad(MapShape shape, Window in, Span columns, const float* g, float* grad) {
    const Index channels = shape.channels;
    for_channels(channels, [&](auto d, Index c) HWY_ATTR {
        hn::Vec<decltype(d)> sums[10];
        for (auto& sum : sums)
            sum = hn::Zero(d);
        auto left = hn::Zero(d);
        auto own = columns.begin == 0 ? hn::LoadU(d, g + c) : hn::Zero(d);
        for (Index column = std::max<Index>(columns.begin - 1, 0);
             column < std::min(columns.end + 1, shape.width); ++column) {
            const Index at = column * channels + c;
            const auto right =
                column + 1 < columns.end ? hn::LoadU(d, g + at + channels) : hn::Zero(d);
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

// A stretch is activated and gated while it is still in the cache.
void convolve_row(const DepthwiseProblem& problem, const float* above, const float* below,
                  float* y) {
    const DepthwiseProblem p = problem;
    for_stretches(p.shape, [&](Span columns) HWY_ATTR {
        convolve_columns(p, {above, p.x, below}, columns, y);
        if (is_plain(p))
            return;
        const Index first = columns.begin * p.shape.channels;
        for_channels(columns.end * p.shape.channels - first, [&](auto d, Index i) HWY_ATTR {
            auto value = activate(d, p.activation, hn::LoadU(d, y + first + i)).value;
            if (p.gate != nullptr)
                value = hn::Mul(value, hn::LoadU(d, p.gate + first + i));
            hn::StoreU(value, d, y + first + i);
        });
    });
}

void convolve(const DepthwiseProblem& problem, Span rows, float* y) {
    const Index stride = problem.shape.width * problem.shape.channels;
    const std::vector<float> zeros(stride, 0.0F);
    for (Index row = rows.begin; row < rows.end; ++row) {
        const Window in = window_rows(problem, row, zeros);
        DepthwiseProblem own = problem;
        own.x = in[1];
        own.gate = problem.gate != nullptr ? problem.gate + row * stride : nullptr;
        convolve_row(own, in[0], in[2], y + row * stride);
    }
}

void convolve_grad(const DepthwiseProblem& problem, Span rows, const float* grad_y, float* g,
                   float* grad_gate, float* sums) {
    const DepthwiseProblem p = problem;
    const Index stride = p.shape.width * p.shape.channels;
    const std::vector<float> zeros(stride, 0.0F);
    for (Index row = rows.begin; row < rows.end; ++row) {
        const Window in = window_rows(p, row, zeros);
        for_stretches(p.shape, [&](Span columns) HWY_ATTR {
            if (is_plain(p))
                return add_parameter_grad(p.shape, in, columns, grad_y + row * stride, sums);
            convolve_columns(p, in, columns, g + row * stride);
            const Index first = row * stride + columns.begin * p.shape.channels;
            const Index count = (columns.end - columns.begin) * p.shape.channels;
            for_channels(count, [&](auto d, Index i) HWY_ATTR {
                const auto activated = activate(d, p.activation, hn::LoadU(d, g + first + i));
                auto upstream = hn::LoadU(d, grad_y + first + i);
                if (p.gate != nullptr) {
                    hn::StoreU(hn::Mul(upstream, activated.value), d, grad_gate + first + i);
                    upstream = hn::Mul(upstream, hn::LoadU(d, p.gate + first + i));
                }
                hn::StoreU(hn::Mul(upstream, activated.slope), d, g + first + i);
            });
            add_parameter_grad(p.shape, in, columns, g + row * stride, sums);
        });
    }
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(convolve);
HWY_EXPORT(convolve_row);
HWY_EXPORT(convolve_grad);

void depthwise_forward(const DepthwiseProblem& problem, Span rows, float* y) {
    HWY_DYNAMIC_DISPATCH(convolve)(problem, rows, y);
}

void depthwise_row(const DepthwiseProblem& problem, const float* above, const float* below,
                   float* y) {
    HWY_DYNAMIC_DISPATCH(convolve_row)(problem, above, below, y);
}

void depthwise_backward(const DepthwiseProblem& problem, Span rows, const float* grad_y, float* g,
                        float* grad_gate, float* sums) {
    HWY_DYNAMIC_DISPATCH(convolve_grad)(problem, rows, grad_y, g, grad_gate, sums);
}

} // namespace fvrt::kernels
#endif
