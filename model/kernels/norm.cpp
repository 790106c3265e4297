#include "model/kernels/kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/norm.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

/// Calls body(tag, channel, first offset, end offset) on tiles of rows that stay in the cache, so
/// that a channel's constants and sums live in registers. Offsets advance by `channels`.
template <typename Body>
HWY_INLINE void for_tiles(Index channels, Span rows, const Body& body) {
    constexpr Index tile = 32;
    for (Index row = rows.begin; row < rows.end; row += tile) {
        const Index end = std::min(row + tile, rows.end) * channels;
        for_channels(channels,
                     [&](auto d, Index c) HWY_ATTR { body(d, c, row * channels + c, end); });
    }
}

} // namespace

void totals(Index channels, Span rows, const float* x, float* sums) {
    for_tiles(channels, rows, [=](auto d, Index c, Index first, Index end) HWY_ATTR {
        auto sum = hn::Zero(d);
        for (Index at = first; at < end; at += channels)
            sum = hn::Add(sum, hn::LoadU(d, x + at));
        add_to(d, sums + c, sum);
    });
}

void moments(Index channels, Span rows, const float* x, float* sums) {
    for_tiles(channels, rows, [=](auto d, Index c, Index first, Index end) HWY_ATTR {
        const auto origin = hn::LoadU(d, x + c);
        auto sum = hn::Zero(d);
        auto squares = hn::Zero(d);
        for (Index at = first; at < end; at += channels) {
            const auto value = hn::Sub(hn::LoadU(d, x + at), origin);
            sum = hn::Add(sum, value);
            squares = hn::MulAdd(value, value, squares);
        }
        add_to(d, sums + c, sum);
        add_to(d, sums + channels + c, squares);
    });
}

void normalise(const Normalisation& norm, Span rows, const float* x, float* y) {
    for_tiles(norm.channels, rows, [=](auto d, Index c, Index first, Index end) HWY_ATTR {
        const auto mean = hn::LoadU(d, norm.mean + c);
        const auto scale = hn::LoadU(d, norm.scale + c);
        const auto bias = hn::LoadU(d, norm.bias + c);
        for (Index at = first; at < end; at += norm.channels) {
            const auto z = hn::MulAdd(hn::Sub(hn::LoadU(d, x + at), mean), scale, bias);
            hn::StoreU(activate(d, norm.activation, z).value, d, y + at);
        }
    });
}

void activation_grad(const Normalisation& norm, Span rows, const float* x, const float* grad_y,
                     float* g, float* sums) {
    for_tiles(norm.channels, rows, [=](auto d, Index c, Index first, Index end) HWY_ATTR {
        const auto mean = hn::LoadU(d, norm.mean + c);
        const auto scale = hn::LoadU(d, norm.scale + c);
        const auto bias = hn::LoadU(d, norm.bias + c);
        auto sum = hn::Zero(d);
        auto weighted = hn::Zero(d);
        for (Index at = first; at < end; at += norm.channels) {
            const auto centred = hn::Sub(hn::LoadU(d, x + at), mean);
            const auto value =
                hn::Mul(hn::LoadU(d, grad_y + at),
                        activate(d, norm.activation, hn::MulAdd(centred, scale, bias)).slope);
            hn::StoreU(value, d, g + at);
            sum = hn::Add(sum, value);
            weighted = hn::MulAdd(value, centred, weighted);
        }
        add_to(d, sums + c, sum);
        add_to(d, sums + norm.channels + c, weighted);
    });
}

void input_grad(const Normalisation& norm, Span rows, const float* x, const float* terms,
                float* g) {
    for_tiles(norm.channels, rows, [=](auto d, Index c, Index first, Index end) HWY_ATTR {
        const auto mean = hn::LoadU(d, norm.mean + c);
        const auto scale = hn::LoadU(d, norm.scale + c);
        const auto offset = hn::LoadU(d, terms + c);
        const auto slope = hn::LoadU(d, terms + norm.channels + c);
        for (Index at = first; at < end; at += norm.channels) {
            const auto shared = hn::MulAdd(hn::Sub(hn::LoadU(d, x + at), mean), slope, offset);
            hn::StoreU(hn::Mul(hn::Sub(hn::LoadU(d, g + at), shared), scale), d, g + at);
        }
    });
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(totals);
HWY_EXPORT(moments);
HWY_EXPORT(normalise);
HWY_EXPORT(activation_grad);
HWY_EXPORT(input_grad);

void column_sums(Index channels, Span rows, const float* x, float* sums) {
    HWY_DYNAMIC_DISPATCH(totals)(channels, rows, x, sums);
}

void moment_sums(Index channels, Span rows, const float* x, float* sums) {
    HWY_DYNAMIC_DISPATCH(moments)(channels, rows, x, sums);
}

void norm_forward(const Normalisation& norm, Span rows, const float* x, float* y) {
    HWY_DYNAMIC_DISPATCH(normalise)(norm, rows, x, y);
}

void norm_activation_grad(const Normalisation& norm, Span rows, const float* x, const float* grad_y,
                          float* g, float* sums) {
    HWY_DYNAMIC_DISPATCH(activation_grad)(norm, rows, x, grad_y, g, sums);
}

void norm_input_grad(const Normalisation& norm, Span rows, const float* x, const float* terms,
                     float* g) {
    HWY_DYNAMIC_DISPATCH(input_grad)(norm, rows, x, terms, g);
}

} // namespace fvrt::kernels
#endif
