#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define FVRT_EVERYWHERE __host__ __device__ __forceinline__
#else
#define FVRT_EVERYWHERE [[gnu::always_inline]] inline
#endif

// Shapes and index arithmetic that the CPU and CUDA kernels share.
namespace fvrt::kernels {

using Index = std::int64_t;

struct MapShape {
    Index height = 0;
    Index width = 0;
    Index channels = 0;
};

enum class Activation { None, Silu, Gelu, Relu };

template <typename Integer>
FVRT_EVERYWHERE constexpr Integer parts_of(Integer count, Integer size) {
    return (count + size - 1) / size;
}

/// Matrix products are fastest on rows whose length is a multiple of eight.
constexpr Index aligned(Index count) {
    return parts_of<Index>(count, 8) * 8;
}

constexpr int scan_directions = 4;
constexpr int scan_states = 16;
constexpr float log2e = 1.44269504F;

/// The row-major number of the pixel that a scan visits at `step`.
template <typename Integer>
FVRT_EVERYWHERE Integer scan_pixel(Integer height, Integer width, Integer direction, Integer step) {
    const Integer forward = direction < 2 ? step : height * width - 1 - step;
    return direction % 2 == 0 ? forward : forward % height * width + forward / height;
}

/// The tensors of a scan, or their gradients. E is the channel count.
template <typename Map, typename Parameter = Map>
struct ScanTensors {
    Map* u;           ///< [H, W, E] for each image
    Map* projected;   ///< [H, W, 4, rank + 32]: r, B and C of each direction
    Parameter* w_dt;  ///< [4, rank, E]
    Parameter* b_dt;  ///< [4, E]
    Parameter* decay; ///< [4, 16, E], equal to -exp(a_log)
};

constexpr int carafe_side = 5;
constexpr int carafe_taps = carafe_side * carafe_side;

constexpr int most_levels = 6;

/// Deformable sampling. A row of its result holds each level's channels, then for each level the
/// weight that fell inside the map, then zeros up to `columns`.
struct SamplingShape {
    Index images = 0;
    Index queries = 0;
    Index heads = 0;
    Index levels = 0;
    Index points = 0;
    MapShape maps[most_levels] = {};
    Index first_column[most_levels + 1] = {}; ///< of each level, then of the weights
    Index columns = 0;
};

/// One of the four pixels around a sampling point.
struct Corner {
    Index pixel;
    float share;   ///< its bilinear weight
    float slope_x; ///< derivatives of the share by the location
    float slope_y;
};

/// Visits the corners of a location (x, y from 0 to 1) that lie inside the map.
template <typename Visit>
FVRT_EVERYWHERE void for_corners(const MapShape& map, const float* location, const Visit& visit) {
    const auto w = static_cast<float>(map.width);
    const auto h = static_cast<float>(map.height);
    const float x = location[0] * w - 0.5F;
    const float y = location[1] * h - 0.5F;
    if (!(x > -1 && x < w && y > -1 && y < h)) // also skips NaN
        return;
    const float left = floorf(x);
    const float top = floorf(y);
    for (int corner = 0; corner < 4; ++corner) {
        const bool right = corner % 2 == 1;
        const bool below = corner >= 2;
        const int column = static_cast<int>(left) + (right ? 1 : 0);
        const int row = static_cast<int>(top) + (below ? 1 : 0);
        if (column < 0 || column >= map.width || row < 0 || row >= map.height)
            continue;
        const float sx = right ? x - left : 1 - (x - left);
        const float sy = below ? y - top : 1 - (y - top);
        visit(Corner{row * map.width + column, sx * sy, (right ? w : -w) * sy,
                     (below ? h : -h) * sx});
    }
}

/// Whether row `index` of `boxes` (centres and sizes) overlaps an earlier row by more than `iou`.
FVRT_EVERYWHERE bool overlaps_earlier(const float* boxes, Index index, float iou) {
    const float* own = boxes + 4 * index;
    for (const float* other = boxes; other != own; other += 4) {
        float shared = 1;
        for (int axis = 0; axis < 2; ++axis) {
            const float a = own[2 + axis];
            const float b = other[2 + axis];
            const float reach = (a + b) / 2 - fabsf(own[axis] - other[axis]);
            const float least = a < b ? a : b;
            shared *= reach < 0 ? 0 : reach < least ? reach : least;
        }
        if (shared > iou * (own[2] * own[3] + other[2] * other[3] - shared))
            return true;
    }
    return false;
}

} // namespace fvrt::kernels
