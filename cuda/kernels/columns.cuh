#pragma once

#include "cuda/kernels/common.cuh"

namespace fvrt::cuda {

/// Shares out a [rows, channels] array. A thread keeps to one pack of N channels, so their
/// constants and sums stay in its registers, and a block takes a run of rows.
template <int N>
class Columns {
public:
    Columns(Index rows, Index channels) : m_rows(rows), m_channels(static_cast<int>(channels)) {
        constexpr int block_threads = 256;
        constexpr Index enough_blocks = 2048;
        const int packs = m_channels / N;
        m_groups = parts_of(packs, 64);
        m_across = parts_of(packs, m_groups);
        m_down = block_threads / m_across;
        m_run = m_down * parts_of<Index>(rows * m_groups, m_down * enough_blocks);
    }

    Grid grid() const {
        return {dim3(static_cast<unsigned>(parts_of(m_rows, m_run)), m_groups),
                dim3(m_across, m_down), Index{m_across} * m_down * N};
    }

    /// This thread's first channel. Spare threads repeat the last pack and get no rows.
    __device__ int channel() const { return spare() ? m_channels - N : own_channel(); }

    /// Calls body(row, offset of this thread's pack in that row).
    template <typename Body>
    __device__ __forceinline__ void for_rows(const Body& body) const {
        const Index first = blockIdx.x * m_run;
        const Index end = spare() ? 0 : first + m_run < m_rows ? first + m_run : m_rows;
        for (Index row = first + threadIdx.y; row < end; row += m_down)
            body(row, row * m_channels + own_channel());
    }

    /// Adds every thread's `sum` to `totals` [channels]. The whole block must call this.
    __device__ __forceinline__ void add_up(const Pack<N>& sum, float* totals) const {
        const int thread = static_cast<int>(threadIdx.y * m_across + threadIdx.x);
        const int width = m_across * N;
        const int first = static_cast<int>(blockIdx.y) * width;
        store(sum, shared_floats + Index{thread} * N);
        __syncthreads();
        for (int c = thread; c < width && first + c < m_channels; c += m_across * m_down) {
            float total = 0;
            for (int y = 0; y < m_down; ++y)
                total += shared_floats[y * width + c];
            atomicAdd(totals + first + c, total);
        }
        __syncthreads();
    }

private:
    __device__ int own_channel() const {
        return static_cast<int>(blockIdx.y * m_across + threadIdx.x) * N;
    }
    __device__ bool spare() const { return own_channel() >= m_channels; }

    Index m_rows;
    Index m_run;
    int m_channels;
    int m_groups;
    int m_across;
    int m_down;
};

/// Where a pixel of a batch lies in its image.
struct Position {
    __device__ Position(const MapShape& shape, Index pixel)
        : height(static_cast<int>(shape.height)), width(static_cast<int>(shape.width)),
          line(static_cast<int>(pixel) / width), x(static_cast<int>(pixel) % width),
          y(line % height) {}

    __device__ bool has_neighbour(int down, int right) const {
        return y + down >= 0 && y + down < height && x + right >= 0 && x + right < width;
    }

    int height;
    int width;
    int line; ///< its row, counted through the batch
    int x;
    int y;
};

} // namespace fvrt::cuda
