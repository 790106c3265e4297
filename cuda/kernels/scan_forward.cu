#include "cuda/kernels/scan.cuh"

namespace fvrt::cuda {
namespace {

constexpr int chunks_in_flight = 8;

/// Also starts y with the skip term.
template <typename T>
__global__ void __launch_bounds__(128)
    summarise_chunks(const __grid_constant__ ScanProblem<T> p, float* y) {
    const Chunk<T> chunk(p);
    States h = {};
    float span = 0;
#pragma unroll 1
    for (int first = 0; first < scan_chunk; first += tile) {
        Tile u;
        Tile dt;
        chunk.read_map(p.in.u, first, u);
        chunk.step_sizes(first, dt);
        chunk.template advance<false>(first, dt, u, h, u);
        span += sum_of(dt);
        if (chunk.direction == 0) {
            const float skip = p.skip[chunk.channel];
            chunk.for_steps(first, [&](int i, Index at) { y[at] = skip * u[i]; });
        }
    }
    chunk.summarise(h, span, p.states);
}

template <typename T>
__global__ void __launch_bounds__(128)
    emit_chunks(const __grid_constant__ ScanProblem<T> p, float* y) {
    const Chunk<T> chunk(p);
    States h;
#pragma unroll
    for (int n = 0; n < scan_states; ++n)
        h[n] = p.states[chunk.state(n)];
#pragma unroll 1
    for (int first = 0; first < scan_chunk; first += tile) {
        Tile u;
        Tile dt;
        Tile out = {};
        chunk.read_map(p.in.u, first, u);
        chunk.step_sizes(first, dt);
        chunk.template advance<true>(first, dt, u, h, out);
        chunk.for_steps(first, [&](int i, Index at) { atomicAdd(y + at, out[i]); });
    }
}

/// What a run of chunks does to the state that enters it.
struct Passage {
    float kept;
    float added;
};

/// Takes `h` through the chunks of this thread's segment. Loads go out several at a time, since
/// each would otherwise wait for the store before it.
template <bool Rewrite>
__device__ __forceinline__ Passage walk_segment(const CarryProblem& p, int channel, float h) {
    const Index sequence = blockIdx.z;
    const int n = static_cast<int>(blockIdx.y);
    const float rate =
        kernels::log2e *
        p.decay[(sequence % scan_directions * scan_states + n) * p.channels + channel];
    const int length = parts_of(p.chunks, static_cast<int>(blockDim.y));
    const int begin = static_cast<int>(threadIdx.y) * length;
    const int end = begin + length < p.chunks ? begin + length : p.chunks;
    const auto slot = [&](int i) {
        return sequence * p.chunks + (p.backwards ? p.chunks - 1 - i : i);
    };
    const auto state = [&](int i) {
        return p.states + (slot(i) * scan_states + n) * p.channels + channel;
    };

    float kept = 1;
    for (int first = begin; first < end; first += chunks_in_flight) {
        const auto spans = each<chunks_in_flight>([&](int k) {
            return first + k < end ? p.spans[slot(first + k) * p.channels + channel] : 0;
        });
        const auto results =
            each<chunks_in_flight>([&](int k) { return first + k < end ? *state(first + k) : 0; });
#pragma unroll
        for (int k = 0; k < chunks_in_flight; ++k) {
            if (Rewrite && first + k < end)
                *state(first + k) = h;
            const float factor = exp2f(spans[k] * rate);
            h = factor * h + results[k];
            kept *= factor;
        }
    }
    return {kept, h};
}

/// A block has one state of 32 channels, and cuts their chunks into up to 32 segments.
__global__ void __launch_bounds__(1024) carry(const __grid_constant__ CarryProblem p) {
    const int channel = static_cast<int>(blockIdx.x * warp + threadIdx.x);
    Passage* passages = reinterpret_cast<Passage*>(shared_floats) + threadIdx.x;
    if (channel < p.channels && threadIdx.y + 1 < blockDim.y)
        passages[Index{threadIdx.y} * warp] = walk_segment<false>(p, channel, 0);
    __syncthreads();
    if (channel >= p.channels)
        return;
    float h = 0;
    for (Index earlier = 0; earlier < threadIdx.y; ++earlier)
        h = passages[earlier * warp].kept * h + passages[earlier * warp].added;
    walk_segment<true>(p, channel, h);
}

} // namespace

void carry_through_chunks(const CarryProblem& p, Stream stream) {
    const int segments = std::min(parts_of(p.chunks, chunks_in_flight), 32);
    launch("the scan's carry", carry,
           {dim3(parts_of(p.channels, warp), scan_states, static_cast<unsigned>(p.sequences)),
            dim3(warp, segments), Index{2} * warp * segments},
           stream, p);
}

template <typename T>
void scan_forward(const ScanProblem<T>& p, float* y, Stream stream) {
    launch("the scan's summary", summarise_chunks<T>, chunk_grid(p, 1), stream, p, y);
    carry_through_chunks(p, p.states, false, stream);
    launch("the scan", emit_chunks<T>, chunk_grid(p, 1), stream, p, y);
}

template void scan_forward(const ScanProblem<float>&, float*, Stream);
template void scan_forward(const ScanProblem<Bfloat16>&, float*, Stream);

} // namespace fvrt::cuda
