// Vector helpers. Highway includes this once for each instruction set, hence the toggled guard.
#if defined(FVRT_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FVRT_SIMD_INL_H
#undef FVRT_SIMD_INL_H
#else
#define FVRT_SIMD_INL_H
#endif

#include "model/kernels/kernels.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, scan_channel_block>;
using Vector = hn::Vec<Floats>;
constexpr Index lanes = hn::MaxLanes(Floats{});

/// Calls body(tag, first channel) with whole vectors, then with shorter ones for the rest.
template <typename Body>
HWY_INLINE void for_channels(Index count, const Body& body) {
    Index c = 0;
    for (; c + lanes <= count; c += lanes)
        body(Floats{}, c);
    if constexpr (lanes > 4)
        for (; c + 4 <= count; c += 4)
            body(hn::CappedTag<float, 4>{}, c);
    for (; c < count; ++c)
        body(hn::CappedTag<float, 1>{}, c);
}

template <typename D>
HWY_INLINE void add_to(D d, float* target, hn::Vec<D> value) {
    hn::StoreU(hn::Add(hn::LoadU(d, target), value), d, target);
}

template <typename D>
HWY_INLINE float sum_lanes(D d, hn::Vec<D> value) {
    return hn::GetLane(hn::SumOfLanes(d, value));
}

/// The sums of the lanes of `Count` aligned vectors, spread in their order over the result's lanes.
template <Index Count>
HWY_INLINE Vector sums_of_vectors(const float* vectors) {
    const Floats d;
#if HWY_TARGET != HWY_SCALAR
    if constexpr (Count > 1) {
        const Vector low = sums_of_vectors<Count / 2>(vectors);
        const Vector high = sums_of_vectors<Count / 2>(vectors + Count / 2 * lanes);
        return hn::Add(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
    }
#endif
    return hn::Load(d, vectors);
}

/// A dot product gathered inside for_channels().
class Dot {
public:
    HWY_INLINE Dot() : m_whole(hn::Zero(Floats{})) {}

    template <typename D>
    HWY_INLINE void add(D d, hn::Vec<D> a, hn::Vec<D> b) {
        if constexpr (hwy::IsSame<D, Floats>())
            m_whole = hn::MulAdd(a, b, m_whole);
        else
            m_rest += sum_lanes(d, hn::Mul(a, b));
    }
    HWY_INLINE float total() const { return sum_lanes(Floats{}, m_whole) + m_rest; }

private:
    Vector m_whole;
    float m_rest = 0;
};

/// 2^f for f from -1/2 to 1/2, within 3e-7 of its value.
template <typename D>
HWY_INLINE hn::Vec<D> exp2_fraction(D d, hn::Vec<D> f) {
    auto p = hn::MulAdd(hn::Set(d, 1.3264727e-3F), f, hn::Set(d, 9.6715129e-3F));
    p = hn::MulAdd(p, f, hn::Set(d, 5.5507337e-2F));
    p = hn::MulAdd(p, f, hn::Set(d, 2.4022242e-1F));
    p = hn::MulAdd(p, f, hn::Set(d, 6.9314698e-1F));
    return hn::MulAdd(p, f, hn::Set(d, 1.0F));
}

/// 2^x for x <= 0. Below 2^-80 the result is only negligible.
template <typename D>
HWY_INLINE hn::Vec<D> exp2_negative(D d, hn::Vec<D> x) {
#if HWY_TARGET <= HWY_AVX3
    // AVX-512 splits and scales in one instruction each, which Highway does not offer.
    if constexpr (hwy::IsSame<D, Floats>()) {
        const Vector f{_mm512_maskz_reduce_ps(0xFFFF, x.raw, 0)};
        return {_mm512_maskz_scalef_ps(0xFFFF, exp2_fraction(d, f).raw, hn::Sub(x, f).raw)};
    }
#endif
    const hn::RebindToSigned<D> di;
    // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    const auto magic = hn::Set(d, 12582912.0F);
    x = hn::Max(x, hn::Set(d, -80.0F));
    const auto shifted = hn::Add(x, magic);
    const auto p = exp2_fraction(d, hn::Sub(x, hn::Sub(shifted, magic)));
    return hn::BitCast(d, hn::Add(hn::BitCast(di, p), hn::ShiftLeft<23>(hn::BitCast(di, shifted))));
}

/// e^-|x|
template <typename D>
HWY_INLINE hn::Vec<D> exp_of_minus_abs(D d, hn::Vec<D> x) {
    return exp2_negative(d, hn::Mul(hn::Abs(x), hn::Set(d, -log2e)));
}

template <typename D>
HWY_INLINE hn::Vec<D> sigmoid(D d, hn::Vec<D> x) {
    const auto one = hn::Set(d, 1.0F);
    const auto e = exp_of_minus_abs(d, x);
    return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(d)), e, one), hn::Add(one, e));
}

template <typename D>
struct Activated {
    hn::Vec<D> value;
    hn::Vec<D> slope;
};

/// GELU takes the normal distribution's tail from Abramowitz and Stegun 26.2.17, within 8e-8.
template <typename D>
HWY_INLINE Activated<D> activate(D d, Activation activation, hn::Vec<D> x) {
    const auto one = hn::Set(d, 1.0F);
    if (activation == Activation::None)
        return {x, one};
    if (activation == Activation::Relu) {
        const auto off = hn::Le(x, hn::Zero(d));
        return {hn::IfThenZeroElse(off, x), hn::IfThenZeroElse(off, one)};
    }
    if (activation == Activation::Silu) {
        const auto s = sigmoid(d, x);
        return {hn::Mul(x, s), hn::MulAdd(hn::NegMulAdd(x, s, x), s, s)};
    }
    const auto density = hn::Mul(exp2_negative(d, hn::Mul(hn::Mul(x, x), hn::Set(d, -log2e / 2))),
                                 hn::Set(d, 0.39894228F));
    const auto t = hn::Div(one, hn::MulAdd(hn::Abs(x), hn::Set(d, 0.2316419F), one));
    auto p = hn::MulAdd(hn::Set(d, 1.330274429F), t, hn::Set(d, -1.821255978F));
    p = hn::MulAdd(p, t, hn::Set(d, 1.781477937F));
    p = hn::MulAdd(p, t, hn::Set(d, -0.356563782F));
    p = hn::MulAdd(p, t, hn::Set(d, 0.319381530F));
    const auto tail = hn::Mul(hn::Mul(p, t), density);
    const auto below = hn::IfThenElse(hn::Lt(x, hn::Zero(d)), tail, hn::Sub(one, tail));
    return {hn::Mul(x, below), hn::MulAdd(x, density, below)};
}

/// max(x, 0) + ln(1 + e), e = e^-|x|, with the logarithm as the series of 2 atanh(e / (2 + e)).
template <typename D>
HWY_INLINE hn::Vec<D> softplus(D d, hn::Vec<D> x) {
    const auto e = exp_of_minus_abs(d, x);
    const auto s = hn::Div(e, hn::Add(e, hn::Set(d, 2.0F)));
    const auto s2 = hn::Mul(s, s);
    auto p = hn::MulAdd(hn::Set(d, 2.0F / 13), s2, hn::Set(d, 2.0F / 11));
    p = hn::MulAdd(p, s2, hn::Set(d, 2.0F / 9));
    p = hn::MulAdd(p, s2, hn::Set(d, 2.0F / 7));
    p = hn::MulAdd(p, s2, hn::Set(d, 2.0F / 5));
    p = hn::MulAdd(p, s2, hn::Set(d, 2.0F / 3));
    p = hn::MulAdd(p, s2, hn::Set(d, 2.0F));
    return hn::MulAdd(p, s, hn::Max(x, hn::Zero(d)));
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
