#include "cuda/kernels/columns.cuh"

// A warp has one source pixel, and while it works on weights, each lane has one of the 25 taps.
namespace fvrt::cuda {
namespace {

using kernels::carafe_side;
using kernels::carafe_taps;

constexpr int outputs = 4; ///< made from one source pixel
constexpr int block_threads = 128;

template <typename T>
__host__ __device__ Index pixel_count(const CarafeProblem<T>& p) {
    return p.images * p.shape.height * p.shape.width;
}

__device__ inline int rows_down(int tap) {
    return tap / carafe_side - carafe_side / 2;
}

__device__ inline int columns_right(int tap) {
    return tap % carafe_side - carafe_side / 2;
}

/// The offset in y of output `k` of the source pixel at (`line`, `x`).
__device__ inline Index output_offset(const MapShape& shape, int line, int x, int k) {
    return ((Index{2} * line + k / 2) * 2 * shape.width + Index{2} * x + k % 2) * shape.channels;
}

/// A lane's place among the logits.
template <typename T>
struct Tap {
    __device__ __forceinline__ explicit Tap(const CarafeProblem<T>& p)
        : pixel(thread_number() / warp), lane(static_cast<int>(threadIdx.x) % warp),
          real(pixel < pixel_count(p) && lane < carafe_taps),
          offset((pixel * carafe_taps + lane) * outputs) {
#pragma unroll
        for (int k = 0; k < outputs; ++k) {
            const float logit = real ? widen(p.logits[offset + k]) : -3e38F;
            float most = logit;
            for (int distance = warp / 2; distance > 0; distance /= 2)
                most = fmaxf(most, __shfl_xor_sync(whole_warp, most, distance));
            const float power = exp2f((logit - most) * kernels::log2e);
            weights[k] = power / lane_sum(power);
        }
    }

    Index pixel;
    int lane;
    bool real;
    Index offset;
    Pack<outputs> weights;
};

template <int N, typename T>
__global__ void reassemble(const CarafeProblem<T> p, T* y) {
    const Tap<T> own(p);
    store(own.weights, shared_floats + Index{threadIdx.x} * outputs);
    __syncthreads();
    if (own.pixel >= pixel_count(p))
        return;
    const float* weights = shared_floats + (Index{threadIdx.x} - own.lane) * outputs;
    const Position at(p.shape, own.pixel);
    const Index channels = p.shape.channels;
    const int k = own.lane % outputs;
    for (int c = own.lane / outputs * N; c < channels; c += warp / outputs * N) {
        Pack<N> sum{};
#pragma unroll
        for (int tap = 0; tap < carafe_taps; ++tap) {
            const Index source = own.pixel + rows_down(tap) * p.shape.width + columns_right(tap);
            if (at.has_neighbour(rows_down(tap), columns_right(tap)))
                accumulate(sum, load<N>(p.x + source * channels + c), weights[tap * outputs + k]);
        }
        store(sum, y + output_offset(p.shape, at.line, at.x, k) + c);
    }
}

/// Also writes the weights, for gather_gradients().
template <int N, typename T>
__global__ void differentiate_logits(const CarafeProblem<T> p, const T* grad_y, float* weights,
                                     T* grad_logits) {
    const Tap<T> own(p);
    const Position at(p.shape, own.pixel);
    const int down = rows_down(own.lane);
    const int right = columns_right(own.lane);
    Pack<outputs> grad{};
    if (own.real && at.has_neighbour(down, right)) {
        const T* source = p.x + (own.pixel + down * p.shape.width + right) * p.shape.channels;
        for (int c = 0; c < p.shape.channels; c += N) {
            const Pack<N> values = load<N>(source + c);
#pragma unroll
            for (int k = 0; k < outputs; ++k)
                grad[k] +=
                    dot(values, load<N>(grad_y + output_offset(p.shape, at.line, at.x, k) + c));
        }
    }
#pragma unroll
    for (int k = 0; k < outputs; ++k) {
        const float expected = lane_sum(grad[k] * own.weights[k]);
        if (own.real) {
            weights[own.offset + k] = own.weights[k];
            grad_logits[own.offset + k] = narrow<T>(own.weights[k] * (grad[k] - expected));
        }
    }
}

/// Each source pixel collects from the outputs that read it, so nothing is added atomically.
template <int N, typename T>
__global__ void gather_gradients(const CarafeProblem<T> p, const Columns<N> columns,
                                 const T* grad_y, const float* weights, T* grad_x) {
    columns.for_rows([&](Index pixel, Index offset) {
        const Position at(p.shape, pixel);
        Pack<N> sum{};
        for (int tap = 0; tap < carafe_taps; ++tap) {
            const int down = -rows_down(tap);
            const int right = -columns_right(tap);
            if (!at.has_neighbour(down, right))
                continue;
            const Index reader = pixel + down * p.shape.width + right;
#pragma unroll
            for (int k = 0; k < outputs; ++k) {
                const Index output = output_offset(p.shape, at.line + down, at.x + right, k);
                accumulate(sum, load<N>(grad_y + output + columns.channel()),
                           weights[(reader * carafe_taps + tap) * outputs + k]);
            }
        }
        store(sum, grad_x + offset);
    });
}

template <typename T>
Grid warp_for_each_pixel(const CarafeProblem<T>& p) {
    Grid grid = linear_grid(pixel_count(p) * warp, block_threads);
    grid.shared_floats = Index{block_threads} * outputs;
    return grid;
}

} // namespace

template <typename T>
void carafe_forward(const CarafeProblem<T>& p, T* y, Stream stream) {
    const auto run = [&](auto width) {
        launch("CARAFE", reassemble<width, T>, warp_for_each_pixel(p), stream, p, y);
    };
    with_pack_width(p.shape.channels, run, p.x, y);
}

template <typename T>
void carafe_backward(const CarafeProblem<T>& p, const T* grad_y, float* scratch, T* grad_x,
                     T* grad_logits, Stream stream) {
    const auto run = [&](auto width) {
        launch("CARAFE's backward for logits", differentiate_logits<width, T>,
               warp_for_each_pixel(p), stream, p, grad_y, scratch, grad_logits);
        const Columns<width> columns(pixel_count(p), p.shape.channels);
        launch("CARAFE's backward", gather_gradients<width, T>, columns.grid(), stream, p, columns,
               grad_y, scratch, grad_x);
    };
    with_pack_width(p.shape.channels, run, p.x, grad_y, grad_x);
}

template void carafe_forward(const CarafeProblem<float>&, float*, Stream);
template void carafe_forward(const CarafeProblem<Bfloat16>&, Bfloat16*, Stream);
template void carafe_backward(const CarafeProblem<float>&, const float*, float*, float*, float*,
                              Stream);
template void carafe_backward(const CarafeProblem<Bfloat16>&, const Bfloat16*, float*, Bfloat16*,
                              Bfloat16*, Stream);

} // namespace fvrt::cuda
