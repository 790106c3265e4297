#include "model/kernels/tiles.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernels/tiles.cpp"
#include <hwy/foreach_target.h>

#include "model/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fvrt::kernels::HWY_NAMESPACE {
namespace {

/// Calls body(tag, first) over `count` values. A last, partial vector overlaps the one before it,
/// so the body may not read what it writes.
template <typename Body>
HWY_INLINE void for_overlapping(Index count, const Body& body) {
    using Quarter = hn::CappedTag<float, 4>;
    const auto cover = [&](auto d) HWY_ATTR {
        const auto step = static_cast<Index>(hn::MaxLanes(d));
        for (Index i = 0; i + step < count; i += step)
            body(d, i);
        body(d, count - step);
    };
    if (count >= lanes)
        cover(Floats{}); // NOLINT(bugprone-branch-clone): alike only on the portable target
    else if (count >= 4)
        cover(Quarter{});
    else if (count > 0)
        cover(hn::CappedTag<float, 1>{});
}

HWY_INLINE void copy(const float* from, Index count, float* to) {
    for_overlapping(count, [=](auto d, Index i)
                               HWY_ATTR { hn::StoreU(hn::LoadU(d, from + i), d, to + i); });
}

/// Rounds to the nearest bfloat16; Highway's own conversion truncates.
HWY_INLINE void copy(const float* from, Index count, Bfloat16* to) {
    for_overlapping(count, [=](auto d, Index i) HWY_ATTR {
        const hn::RebindToSigned<decltype(d)> di;
        const hn::Rebind<std::int16_t, decltype(d)> narrow;
        const auto bits = hn::Add(hn::BitCast(di, hn::LoadU(d, from + i)), hn::Set(di, 0x8000));
        hn::StoreU(hn::DemoteTo(narrow, hn::ShiftRight<16>(bits)), narrow, to + i);
    });
}

template <typename T>
HWY_INLINE void gather(const Patches& patches, Span rows, Span columns, Tile<T> to) {
    const Patches p = patches;
    const Index channels = p.shape.channels;
    const Index run = p.window.side * channels; // one row of the window lies together
    const Index across = p.window.outputs(p.shape.width);
    const Index down = p.window.outputs(p.shape.height);
    const Index first_line = columns.begin / run;
    const Index end_line = std::min(parts_of(columns.end, run), p.window.side);
    const Index used = std::min(columns.end, p.window.side * run) - columns.begin;
    Index column = rows.begin % across;
    Index row = rows.begin / across % down;
    Index image = rows.begin / across / down;
    for (Index i = 0; i < rows.end - rows.begin; ++i) {
        T* out = to.data + i * to.stride;
        const Index left = column * p.window.stride - p.window.padding;
        const Index top = row * p.window.stride - p.window.padding;
        const bool inside = left >= 0 && top >= 0 && left + p.window.side <= p.shape.width &&
                            top + p.window.side <= p.shape.height;
        if (!inside)
            std::fill_n(out, used, T{});
        for (Index k = used; k < columns.end - columns.begin; ++k)
            out[k] = T{};
        for (Index line = std::max(first_line, -top);
             line < std::min(end_line, p.shape.height - top); ++line) {
            const Index start = line * run;
            const Index begin =
                std::max(columns.begin, start + std::max<Index>(-left, 0) * channels);
            const Index end = std::min(
                columns.end, start + std::min(p.window.side, p.shape.width - left) * channels);
            const Index pixel = (image * p.shape.height + top + line) * p.shape.width + left;
            copy(p.x + (pixel * channels + begin - start), end - begin,
                 out + (begin - columns.begin));
        }
        if (++column == across) {
            column = 0;
            if (++row == down) {
                row = 0;
                ++image;
            }
        }
    }
}

template <Activation Chosen>
HWY_INLINE void finish_with(Tile<const float> sums, Index rows, Index columns, const float* bias,
                            const float* added, Tile<float> y) {
    for (Index row = 0; row < rows; ++row)
        for_overlapping(columns, [=](auto d, Index c) HWY_ATTR {
            auto value = hn::LoadU(d, sums.data + row * sums.stride + c);
            if (bias != nullptr)
                value = hn::Add(value, hn::LoadU(d, bias + c));
            if (added != nullptr)
                value = hn::Add(value, hn::LoadU(d, added + row * y.stride + c));
            hn::StoreU(activate(d, Chosen, value).value, d, y.data + row * y.stride + c);
        });
}

} // namespace

void gather_floats(const Patches& patches, Span rows, Span columns, Tile<float> to) {
    gather(patches, rows, columns, to);
}

void gather_bfloats(const Patches& patches, Span rows, Span columns, Tile<Bfloat16> to) {
    gather(patches, rows, columns, to);
}

void finish(Tile<const float> sums, Index rows, Index columns, const Ending& ending,
            Tile<float> y) {
    using enum Activation;
    switch (ending.activation) {
    case None:
        return finish_with<None>(sums, rows, columns, ending.bias, ending.added, y);
    case Silu:
        return finish_with<Silu>(sums, rows, columns, ending.bias, ending.added, y);
    case Gelu:
        return finish_with<Gelu>(sums, rows, columns, ending.bias, ending.added, y);
    case Relu:
        return finish_with<Relu>(sums, rows, columns, ending.bias, ending.added, y);
    }
}

void turn(Tile<const float> from, Index rows, Index columns, Tile<float> to) {
    Index whole_rows = 0;
    Index whole_columns = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::FixedTag<float, 4> d;
    whole_rows = rows / 4 * 4;
    whole_columns = columns / 4 * 4;
    for (Index row = 0; row < whole_rows; row += 4) {
        for (Index column = 0; column < whole_columns; column += 4) {
            const auto in = [&](Index i) HWY_ATTR {
                return hn::LoadU(d, from.data + (row + i) * from.stride + column);
            };
            const auto out = [&](Index i, auto even, auto odd) HWY_ATTR {
                float* first = to.data + (column + i) * to.stride + row;
                hn::StoreU(hn::InterleaveLower(d, even, odd), d, first);
                hn::StoreU(hn::InterleaveUpper(d, even, odd), d, first + to.stride);
            };
            const auto a = in(0);
            const auto b = in(1);
            const auto c = in(2);
            const auto e = in(3);
            out(0, hn::InterleaveLower(d, a, c), hn::InterleaveLower(d, b, e));
            out(2, hn::InterleaveUpper(d, a, c), hn::InterleaveUpper(d, b, e));
        }
    }
#endif
    for (Index row = 0; row < rows; ++row)
        for (Index column = row < whole_rows ? whole_columns : 0; column < columns; ++column)
            to.data[column * to.stride + row] = from.data[row * from.stride + column];
}

} // namespace fvrt::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fvrt::kernels {

HWY_EXPORT(gather_floats);
HWY_EXPORT(gather_bfloats);
HWY_EXPORT(finish);
HWY_EXPORT(turn);

void gather_patches(const Patches& patches, Span rows, Span columns, Tile<float> to) {
    HWY_DYNAMIC_DISPATCH(gather_floats)(patches, rows, columns, to);
}

void gather_patches(const Patches& patches, Span rows, Span columns, Tile<Bfloat16> to) {
    HWY_DYNAMIC_DISPATCH(gather_bfloats)(patches, rows, columns, to);
}

void finish_tile(Tile<const float> sums, Index rows, Index columns, const Ending& ending,
                 Tile<float> y) {
    HWY_DYNAMIC_DISPATCH(finish)(sums, rows, columns, ending, y);
}

void transpose_tile(Tile<const float> from, Index rows, Index columns, Tile<float> to) {
    HWY_DYNAMIC_DISPATCH(turn)(from, rows, columns, to);
}

} // namespace fvrt::kernels
#endif
