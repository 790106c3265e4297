#pragma once

#include "cuda/kernels/common.cuh"

// What the scan's forward and backward share. A sequence is cut into chunks, which are first
// scanned side by side from a state of zero. A short scan over their results then gives each
// chunk its true start. A thread has one channel of one chunk, and its 16 states in registers.
namespace fvrt::cuda {

using kernels::scan_directions;
using kernels::scan_states;

constexpr int tile = 16; ///< steps that a thread holds at a time
constexpr int tiles = scan_chunk / tile;
constexpr int staged_stride = scan_chunk + 4; ///< keeps rows aligned, and spreads them over banks

using Tile = float[tile];
using States = float[scan_states];

template <typename T>
__host__ __device__ int chunk_count(const ScanProblem<T>& p) {
    return parts_of(static_cast<int>(p.shape.height * p.shape.width), scan_chunk);
}

/// `copies` of a chunk's r, B and C fit into shared memory.
template <typename T>
Grid chunk_grid(const ScanProblem<T>& p, int copies) {
    const int warps = parts_of(static_cast<int>(p.shape.channels), warp);
    const int groups = parts_of(warps, 4);
    return {dim3(static_cast<unsigned>(p.images * chunk_count(p)), scan_directions, groups),
            dim3(parts_of(warps, groups) * warp),
            scan_chunk + Index{copies} * (2 * scan_states + p.rank) * staged_stride};
}

/// A block's chunk. Its pixels, B, C and r are staged in shared memory, a row of steps for each.
/// Steps past the sequence's end have a size of zero, so they leave the states as they are.
template <typename T>
class Chunk {
public:
    __device__ __forceinline__ explicit Chunk(const ScanProblem<T>& problem)
        : p(problem), direction(static_cast<int>(blockIdx.y)),
          channels(static_cast<int>(p.shape.channels)) {
        const int chunks = chunk_count(p);
        const int image = static_cast<int>(blockIdx.x) / chunks;
        const int number = static_cast<int>(blockIdx.x) % chunks;
        const int own = static_cast<int>(blockIdx.z * blockDim.x + threadIdx.x);
        active = own < channels;
        channel = active ? own : channels - 1;
        slot = (Index{image} * scan_directions + direction) * chunks + number;

        const int height = static_cast<int>(p.shape.height);
        const int width = static_cast<int>(p.shape.width);
        for (int i = static_cast<int>(threadIdx.x); i < scan_chunk;
             i += static_cast<int>(blockDim.x)) {
            const int step = number * scan_chunk + i;
            pixels()[i] =
                step >= height * width
                    ? -1
                    : image * height * width + kernels::scan_pixel(height, width, direction, step);
        }
        __syncthreads();
        for_staged([&](int staged, Index offset) {
            rows()[staged] = offset < 0 ? 0 : widen(p.in.projected[offset]);
        });
        __syncthreads();
    }

    __device__ static int* pixels() { return reinterpret_cast<int*>(shared_floats); }
    /// Rows 0 to 15 are B, 16 to 31 are C, and the rest are r.
    __device__ static float* rows() { return shared_floats + scan_chunk; }

    /// Shares out the staged values among the block: visit(index into rows(), offset into
    /// `projected` or -1 past the end).
    template <typename Visit>
    __device__ __forceinline__ void for_staged(const Visit& visit) const {
        const int lane = static_cast<int>(threadIdx.x) % warp;
        const int length = 2 * scan_states + p.rank;
        for (int row = lane; row < length; row += warp) {
            const int column = row < 2 * scan_states ? p.rank + row : row - 2 * scan_states;
#pragma unroll 8
            for (int i = static_cast<int>(threadIdx.x) / warp; i < scan_chunk;
                 i += static_cast<int>(blockDim.x) / warp) {
                const Index pixel = pixels()[i];
                visit(row * staged_stride + i,
                      pixel < 0 ? -1 : (pixel * scan_directions + direction) * length + column);
            }
        }
    }

    __device__ __forceinline__ static void read_row(int row, int first, Tile& out) {
#pragma unroll
        for (int i = 0; i < tile; i += 4) {
            const Pack<4> four = load<4>(rows() + (row * staged_stride + first + i));
#pragma unroll
            for (int k = 0; k < 4; ++k)
                out[i + k] = four[k];
        }
    }

    /// Calls visit(i, offset into a map) for the tile's steps that this thread really has.
    template <typename Visit>
    __device__ __forceinline__ void for_steps(int first, const Visit& visit) const {
#pragma unroll
        for (int i = 0; i < tile; ++i)
            if (const Index pixel = pixels()[first + i]; pixel >= 0 && active)
                visit(i, pixel * channels + channel);
    }

    template <typename Map>
    __device__ __forceinline__ void read_map(const Map* map, int first, Tile& out) const {
#pragma unroll
        for (int i = 0; i < tile; ++i)
            out[i] = 0;
        for_steps(first, [&](int i, Index at) { out[i] = widen(map[at]); });
    }

    /// The offset of this thread's entry in row `row` of a [4, rows, E] parameter.
    __device__ int parameter(int rows, int row) const {
        return (direction * rows + row) * channels + channel;
    }
    __device__ float decay(int n) const {
        return p.in.decay[parameter(scan_states, n)];
    }
    __device__ Index state(int n) const {
        return (slot * scan_states + n) * channels + channel;
    }

    /// softplus(w_dt r + b_dt)
    __device__ __forceinline__ void step_sizes(int first, Tile& dt) const {
        const float bias = p.in.b_dt[parameter(1, 0)];
#pragma unroll
        for (int i = 0; i < tile; ++i)
            dt[i] = bias;
        for (int k = 0; k < p.rank; ++k) {
            const float weight = p.in.w_dt[parameter(p.rank, k)];
            Tile r;
            read_row(2 * scan_states + k, first, r);
#pragma unroll
            for (int i = 0; i < tile; ++i)
                dt[i] += weight * r[i];
        }
#pragma unroll
        for (int i = 0; i < tile; ++i) {
            const float size = fmaxf(dt[i], 0) + log1pf(exp2f(-kernels::log2e * fabsf(dt[i])));
            dt[i] = pixels()[first + i] >= 0 ? size : 0;
        }
    }

    /// Takes the states `h` through a tile. With `Emit`, adds the outputs to `y`.
    template <bool Emit>
    __device__ __forceinline__ void advance(int first, const Tile& dt, const Tile& u, States& h,
                                            Tile& y) const {
#pragma unroll
        for (int n = 0; n < scan_states; ++n) {
            const float rate = decay(n) * kernels::log2e;
            Tile b;
            Tile c;
            read_row(n, first, b);
            if constexpr (Emit)
                read_row(scan_states + n, first, c);
#pragma unroll
            for (int i = 0; i < tile; ++i) {
                h[n] = exp2f(dt[i] * rate) * h[n] + dt[i] * u[i] * b[i];
                if constexpr (Emit)
                    y[i] += c[i] * h[n];
            }
        }
    }

    /// Stores a chunk's result from a start of zero, and the sum of its step sizes.
    __device__ __forceinline__ void summarise(const States& result, float span, float* to) const {
        if (!active)
            return;
#pragma unroll
        for (int n = 0; n < scan_states; ++n)
            to[state(n)] = result[n];
        p.spans[slot * channels + channel] = span;
    }

    const ScanProblem<T>& p;
    int direction;
    int channels;
    int channel;
    bool active; ///< false for the threads that only fill up a warp
    Index slot;  ///< the chunk's place among all images' and directions'
};

__device__ __forceinline__ float sum_of(const Tile& values) {
    float sum = 0;
#pragma unroll
    for (const float value : values)
        sum += value;
    return sum;
}

struct CarryProblem {
    Index sequences;
    int chunks;
    int channels;
    const float* decay;
    const float* spans;
    float* states;
    bool backwards;
};

/// Replaces each chunk's result in `states` with the state that enters it.
void carry_through_chunks(const CarryProblem& problem, Stream stream);

template <typename T>
void carry_through_chunks(const ScanProblem<T>& p, float* states, bool backwards, Stream stream) {
    carry_through_chunks({p.images * scan_directions, chunk_count(p),
                          static_cast<int>(p.shape.channels), p.in.decay, p.spans, states,
                          backwards},
                         stream);
}

} // namespace fvrt::cuda
