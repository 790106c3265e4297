#include "model/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/layer_norm.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

struct RowMoments {
    float mean;
    float inverse_std;

    template <typename D>
    HWY_INLINE hn::Vec<D> standardise(D d, const float* x) const {
        return hn::Mul(hn::Sub(hn::LoadU(d, x), hn::Set(d, mean)), hn::Set(d, inverse_std));
    }
};

HWY_INLINE RowMoments row_moments(const float* x, Index channels, float eps) {
    const float share = 1 / static_cast<float>(channels);
    Dot sum;
    for_channels(channels, [&](auto d, Index c)
                               HWY_ATTR { sum.add(d, hn::LoadU(d, x + c), hn::Set(d, share)); });
    const float mean = sum.total();
    Dot squares;
    for_channels(channels, [&](auto d, Index c) HWY_ATTR {
        const auto centred = hn::Sub(hn::LoadU(d, x + c), hn::Set(d, mean));
        squares.add(d, centred, centred);
    });
    return {mean, 1 / std::sqrt(squares.total() * share + eps)};
}

} // namespace

void normalise_rows(const LayerNormProblem& problem, Span rows, float* y) {
    const LayerNormProblem p = problem;
    for (Index at = rows.begin * p.channels; at < rows.end * p.channels; at += p.channels) {
        const RowMoments row = row_moments(p.x + at, p.channels, p.eps);
        for_channels(p.channels, [&](auto d, Index c) HWY_ATTR {
            auto value = hn::MulAdd(row.standardise(d, p.x + at + c), hn::LoadU(d, p.weight + c),
                                    hn::LoadU(d, p.bias + c));
            if (p.gate != nullptr)
                value = hn::Mul(value,
                                activate(d, Activation::Gelu, hn::LoadU(d, p.gate + at + c)).value);
            hn::StoreU(value, d, y + at + c);
        });
    }
}

void normalise_rows_grad(const LayerNormProblem& problem, Span rows, const float* grad_y,
                         float* grad_x, float* grad_gate, float* sums) {
    const LayerNormProblem p = problem;
    const float share = 1 / static_cast<float>(p.channels);
    for (Index at = rows.begin * p.channels; at < rows.end * p.channels; at += p.channels) {
        const RowMoments row = row_moments(p.x + at, p.channels, p.eps);
        Dot level;
        Dot tilt;
        for_channels(p.channels, [&](auto d, Index c) HWY_ATTR {
            const auto standard = row.standardise(d, p.x + at + c);
            const auto weight = hn::LoadU(d, p.weight + c);
            auto g = hn::LoadU(d, grad_y + at + c);
            if (p.gate != nullptr) {
                const auto gate = activate(d, Activation::Gelu, hn::LoadU(d, p.gate + at + c));
                const auto normalised = hn::MulAdd(standard, weight, hn::LoadU(d, p.bias + c));
                hn::StoreU(hn::Mul(hn::Mul(g, normalised), gate.slope), d, grad_gate + at + c);
                g = hn::Mul(g, gate.value);
            }
            add_to(d, sums + c, hn::Mul(g, standard));
            add_to(d, sums + p.channels + c, g);
            level.add(d, g, weight);
            g = hn::Mul(g, weight);
            tilt.add(d, g, standard);
            hn::StoreU(g, d, grad_x + at + c);
        });
        const float offset = level.total() * share;
        const float slope = tilt.total() * share;
        for_channels(p.channels, [&](auto d, Index c) HWY_ATTR {
            const auto shared =
                hn::MulAdd(row.standardise(d, p.x + at + c), hn::Set(d, slope), hn::Set(d, offset));
            hn::StoreU(hn::Mul(hn::Sub(hn::LoadU(d, grad_x + at + c), shared),
                               hn::Set(d, row.inverse_std)),
                       d, grad_x + at + c);
        });
    }
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(normalise_rows);
HWY_EXPORT(normalise_rows_grad);

void layer_norm_forward(const LayerNormProblem& problem, Span rows, float* y) {
    HWY_DYNAMIC_DISPATCH(normalise_rows)(problem, rows, y);
}

void layer_norm_backward(const LayerNormProblem& problem, Span rows, const float* grad_y,
                         float* grad_x, float* grad_gate, float* sums) {
    HWY_DYNAMIC_DISPATCH(normalise_rows_grad)(problem, rows, grad_y, grad_x, grad_gate, sums);
}

} // namespace fvrt::kernels
#endif
