#pragma once

#include "model/kernels/kernels.h"

// The work before and after a matrix product, done on tiles that stay in the cache.
namespace fvrt::kernels {

/// The bits of one.
using Bfloat16 = std::int16_t;

template <typename T>
struct Tile {
    T* data;
    Index stride; ///< from one row to the next
};

/// A convolution's square window.
struct Window {
    Index side = 1;
    Index stride = 1;
    Index padding = 0;

    constexpr Index outputs(Index inputs) const {
        return (inputs + 2 * padding - side) / stride + 1;
    }
};

/// A batch of maps, seen as a matrix. A row is an output pixel, and its columns are the window's
/// pixels in row-major order, each with its channels, and then zeros without end.
struct Patches {
    const float* x;
    MapShape shape;
    Window window;
};

void gather_patches(const Patches& patches, Span rows, Span columns, Tile<float> to);
void gather_patches(const Patches& patches, Span rows, Span columns, Tile<Bfloat16> to);

/// y = activation(sums + bias + added)
struct Ending {
    const float* bias;  ///< may be null
    const float* added; ///< laid out like y; may be null
    Activation activation;
};

/// `y` overlaps none of the inputs.
void finish_tile(Tile<const float> sums, Index rows, Index columns, const Ending& ending,
                 Tile<float> y);

/// `rows` and `columns` are those of `from`.
void transpose_tile(Tile<const float> from, Index rows, Index columns, Tile<float> to);

} // namespace fvrt::kernels
