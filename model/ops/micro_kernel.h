#pragma once

#include "model/kernels/tiles.h"

#include <ATen/native/CPUBlas.h>

// oneDNN's single-threaded product of two tiles, which it generates for the processor at hand.
namespace fvrt::ops::micro {

using kernels::Bfloat16;
using kernels::Index;
using kernels::Tile;

constexpr Index vector_width = 16;
constexpr Index widest_panel = 64; ///< the columns that fit its registers
constexpr Index row_step = 6;      ///< and the rows
constexpr Index tile_rows = 96;

constexpr Index rounded_up(Index count, Index step) {
    return kernels::parts_of(count, step) * step;
}

/// The size of equal parts of at most `most`, as a multiple of `step`.
constexpr Index even_share(Index count, Index most, Index step) {
    return rounded_up(kernels::parts_of(count, kernels::parts_of(count, most)), step);
}

/// Each shape gets a kernel that is generated and kept, so lengths that vary with the data are cut
/// into pieces of a few sizes. Calls visit(first, length).
template <typename Visit>
void for_pieces(Index count, const Visit& visit) {
    Index done = 0;
    for (const Index step : {4 * row_step, row_step, Index{1}}) {
        if (const Index piece = (count - done) / step * step; piece > 0) {
            visit(done, piece);
            done += piece;
        }
    }
}

struct Shape {
    Index rows;
    Index columns;
    Index depth;
};

/// c = a b, or c += a b.
inline void multiply(Shape s, Tile<const float> a, Tile<const float> b, Tile<float> c, bool add) {
    at::native::cpublas::brgemm(s.rows, s.columns, s.depth, a.stride, b.stride, c.stride, add,
                                a.data, b.data, c.data, /*is_vnni=*/false);
}

/// Each two rows of `b` are interleaved.
inline void multiply(Shape s, Tile<const Bfloat16> a, Tile<const Bfloat16> b, Tile<float> c,
                     bool add) {
    at::native::cpublas::brgemm(s.rows, s.columns, s.depth, a.stride, b.stride, c.stride, add,
                                reinterpret_cast<const at::BFloat16*>(a.data),
                                reinterpret_cast<const at::BFloat16*>(b.data), c.data,
                                /*is_vnni=*/true);
}

} // namespace fvrt::ops::micro
