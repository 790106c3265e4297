#include "cuda/kernels/scan.cuh"

namespace fvrt::cuda {
namespace {

using Gradients = kernels::ScanTensors<float>;

/// Lane l gets the warp's sum of values[l % N]. Each exchange halves the values that a lane holds,
/// so N sums cost about N shuffles.
template <int N, int Half = N / 2>
__device__ __forceinline__ float scattered_sums(float (&values)[N]) {
    if constexpr (Half == 0) {
        return N == warp ? values[0] : values[0] + __shfl_xor_sync(whole_warp, values[0], N);
    } else {
        const bool upper = (threadIdx.x & Half) != 0;
#pragma unroll
        for (int i = 0; i < Half; ++i) {
            const float given = upper ? values[i] : values[i + Half];
            values[i] =
                (upper ? values[i + Half] : values[i]) + __shfl_xor_sync(whole_warp, given, Half);
        }
        return scattered_sums<N, Half / 2>(values);
    }
}

/// The gradient of the state that enters a chunk, from that chunk's own outputs.
template <typename T>
__global__ void __launch_bounds__(128) summarise_gradients(const __grid_constant__ ScanProblem<T> p,
                                                           const float* grad_y, float* carries) {
    const Chunk<T> chunk(p);
    States carry = {};
    float span = 0;
#pragma unroll 1
    for (int first = scan_chunk - tile; first >= 0; first -= tile) {
        Tile gy;
        Tile dt;
        chunk.read_map(grad_y, first, gy);
        chunk.step_sizes(first, dt);
        span += sum_of(dt);
#pragma unroll
        for (int n = 0; n < scan_states; ++n) {
            const float rate = chunk.decay(n) * kernels::log2e;
            Tile c;
            chunk.read_row(scan_states + n, first, c);
#pragma unroll
            for (int i = tile - 1; i >= 0; --i)
                carry[n] = exp2f(dt[i] * rate) * (gy[i] * c[i] + carry[n]);
        }
    }
    chunk.summarise(carry, span, carries);
}

/// One tile on its way backwards. Gradients of B, C and r are summed over the block's channels in
/// `staged`, which is laid out like the chunk's rows.
template <typename T>
struct TileGradients {
    const Chunk<T>& chunk;
    float* staged;
    int first;
    Tile u = {};
    Tile dt = {};
    Tile gy = {};
    Tile grad_input = {}; ///< of dt * u
    Tile grad_dt = {};

    /// Replays state n from `h`, walks it back, and returns the gradient of its decay.
    __device__ __forceinline__ float through_state(int n, float h, float& carry) {
        const float decay = chunk.decay(n);
        Tile b;
        Tile c;
        Tile kept;
        Tile before;
        float grad_bc[2 * tile];
        chunk.read_row(n, first, b);
#pragma unroll
        for (int i = 0; i < tile; ++i) {
            kept[i] = exp2f(dt[i] * (decay * kernels::log2e));
            before[i] = h;
            h = kept[i] * h + dt[i] * u[i] * b[i];
            grad_bc[tile + i] = gy[i] * h;
        }
        chunk.read_row(scan_states + n, first, c);
        float grad_decay = 0;
#pragma unroll
        for (int i = tile - 1; i >= 0; --i) {
            const float grad_h = gy[i] * c[i] + carry;
            grad_bc[i] = dt[i] * u[i] * grad_h;
            grad_input[i] += grad_h * b[i];
            carry = grad_h * kept[i];
            grad_dt[i] += carry * before[i] * decay;
            grad_decay += carry * before[i] * dt[i];
        }
        const int lane = static_cast<int>(threadIdx.x) % warp;
        atomicAdd(staged + ((lane / tile * scan_states + n) * staged_stride + first + lane % tile),
                  scattered_sums(grad_bc));
        return grad_decay;
    }

    /// Passes the tile's gradients on to u, r and the step size's parameters.
    __device__ __forceinline__ void finish(const Gradients& grad, float* grad_skip) {
        const ScanProblem<T>& p = chunk.p;
        const float skip = chunk.direction == 0 ? p.skip[chunk.channel] : 0;
        Tile grad_raw = {};
        float skipped = 0;
        chunk.for_steps(first, [&](int i, Index at) {
            atomicAdd(grad.u + at, grad_input[i] * dt[i] + skip * gy[i]);
            // The slope of softplus, from its value.
            grad_raw[i] = (grad_input[i] * u[i] + grad_dt[i]) * -expm1f(-dt[i]);
            skipped += gy[i] * u[i];
        });
        if (chunk.active && chunk.direction == 0)
            atomicAdd(grad_skip + chunk.channel, skipped);
        if (chunk.active)
            atomicAdd(grad.b_dt + chunk.parameter(1, 0), sum_of(grad_raw));
        for (int k = 0; k < p.rank; ++k) {
            const float weight = p.in.w_dt[chunk.parameter(p.rank, k)];
            Tile r;
            chunk.read_row(2 * scan_states + k, first, r);
            float grad_weight = 0;
#pragma unroll
            for (int i = 0; i < tile; ++i) {
                grad_weight += grad_raw[i] * r[i];
                r[i] = grad_raw[i] * weight;
            }
            if (chunk.active)
                atomicAdd(grad.w_dt + chunk.parameter(p.rank, k), grad_weight);
            const float grad_r = scattered_sums(r);
            if (const int lane = static_cast<int>(threadIdx.x) % warp; lane < tile)
                atomicAdd(staged + ((2 * scan_states + k) * staged_stride + first + lane), grad_r);
        }
    }
};

template <typename T>
__global__ void __launch_bounds__(128)
    differentiate_chunks(const __grid_constant__ ScanProblem<T> p, const float* grad_y,
                         const float* carries, const Gradients grad, float* grad_skip) {
    const Chunk<T> chunk(p);
    float* staged = chunk.rows() + Index{2 * scan_states + p.rank} * staged_stride;
    chunk.for_staged([&](int index, Index) { staged[index] = 0; });
    __syncthreads();

    States starts[tiles];
    States h;
#pragma unroll
    for (int n = 0; n < scan_states; ++n)
        starts[0][n] = h[n] = p.states[chunk.state(n)];
#pragma unroll 1
    for (int number = 1; number < tiles; ++number) {
        Tile u;
        Tile dt;
        chunk.read_map(p.in.u, (number - 1) * tile, u);
        chunk.step_sizes((number - 1) * tile, dt);
        chunk.template advance<false>((number - 1) * tile, dt, u, h, u);
#pragma unroll
        for (int n = 0; n < scan_states; ++n)
            starts[number][n] = h[n];
    }

    States carry;
    States grad_decay = {};
    for (int n = 0; n < scan_states; ++n)
        carry[n] = chunk.active ? carries[chunk.state(n)] : 0;
#pragma unroll 1
    for (int number = tiles - 1; number >= 0; --number) {
        TileGradients<T> work{chunk, staged, number * tile};
        chunk.read_map(p.in.u, work.first, work.u);
        chunk.read_map(grad_y, work.first, work.gy);
        chunk.step_sizes(work.first, work.dt);
#pragma unroll 1
        for (int n = 0; n < scan_states; ++n)
            grad_decay[n] += work.through_state(n, starts[number][n], carry[n]);
        work.finish(grad, grad_skip);
    }
    for (int n = 0; n < scan_states && chunk.active; ++n)
        atomicAdd(grad.decay + chunk.parameter(scan_states, n), grad_decay[n]);

    __syncthreads();
    chunk.for_staged([&](int index, Index offset) {
        if (offset >= 0)
            atomicAdd(grad.projected + offset, staged[index]);
    });
}

} // namespace

template <typename T>
void scan_backward(const ScanProblem<T>& p, const float* grad_y, float* carries,
                   const Gradients& grad, float* grad_skip, Stream stream) {
    launch("the scan's backward summary", summarise_gradients<T>, chunk_grid(p, 1), stream, p,
           grad_y, carries);
    carry_through_chunks(p, carries, true, stream);
    launch("the scan's backward", differentiate_chunks<T>, chunk_grid(p, 2), stream, p, grad_y,
           carries, grad, grad_skip);
}

template void scan_backward(const ScanProblem<float>&, const float*, float*, const Gradients&,
                            float*, Stream);
template void scan_backward(const ScanProblem<Bfloat16>&, const float*, float*, const Gradients&,
                            float*, Stream);

} // namespace fvrt::cuda
