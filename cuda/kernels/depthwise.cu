#include "cuda/kernels/columns.cuh"

namespace fvrt::cuda {
namespace {

template <int N>
struct Filter {
    /// A `mirrored` filter takes a gradient back to the input, and has no bias.
    template <typename T>
    __device__ __forceinline__ Filter(const DepthwiseProblem<T>& p, int channel, bool mirrored)
        : bias(mirrored ? Pack<N>{} : load<N>(p.bias + channel)) {
#pragma unroll
        for (int k = 0; k < 9; ++k)
            taps[k] = load<N>(p.taps + (mirrored ? 8 - k : k) * p.shape.channels + channel);
    }

    __device__ __forceinline__ Pack<N> apply(const Pack<N> (&window)[9]) const {
        Pack<N> sum = bias;
#pragma unroll
        for (int k = 0; k < 9; ++k)
            accumulate(sum, window[k], taps[k]);
        return sum;
    }

    Pack<N> bias;
    Pack<N> taps[9];
};

template <int N, typename T>
__device__ __forceinline__ void read_window(const DepthwiseProblem<T>& p, Index pixel, Index at,
                                            Pack<N> (&window)[9]) {
    const Position position(p.shape, pixel);
#pragma unroll
    for (int k = 0; k < 9; ++k) {
        const int down = k / 3 - 1;
        const int right = k % 3 - 1;
        window[k] = position.has_neighbour(down, right)
                        ? load<N>(p.x + at + (down * p.shape.width + right) * p.shape.channels)
                        : Pack<N>{};
    }
}

template <int N, typename T>
__global__ void convolve(const DepthwiseProblem<T> p, const Columns<N> columns, bool mirrored,
                         T* y) {
    const Filter<N> filter(p, columns.channel(), mirrored);
    columns.for_rows([&](Index pixel, Index at) {
        Pack<N> window[9];
        read_window(p, pixel, at, window);
        const Pack<N> sum = filter.apply(window);
        const Pack<N> gate =
            p.gate != nullptr ? load<N>(p.gate + at) : each<N>([](int) { return 1.0F; });
        store(each<N>([&](int i) { return activate(p.activation, sum[i]).value * gate[i]; }),
              y + at);
    });
}

/// Writes `g`, the gradient ahead of the activation, unless that is null.
template <int N, typename T>
__global__ void __launch_bounds__(256)
    differentiate(const DepthwiseProblem<T> p, const Columns<N> columns, const T* grad_y, T* g,
                  T* grad_gate, float* sums) {
    const Filter<N> filter(p, columns.channel(), false);
    Pack<N> totals[10] = {};
    columns.for_rows([&](Index pixel, Index at) {
        Pack<N> window[9];
        read_window(p, pixel, at, window);
        Pack<N> grad = load<N>(grad_y + at);
        if (g != nullptr) {
            const Pack<N> sum = filter.apply(window);
            if (p.gate != nullptr) {
                const Pack<N> gate = load<N>(p.gate + at);
                store(
                    each<N>([&](int i) { return grad[i] * activate(p.activation, sum[i]).value; }),
                    grad_gate + at);
                grad = each<N>([&](int i) { return grad[i] * gate[i]; });
            }
            grad = each<N>([&](int i) { return grad[i] * activate(p.activation, sum[i]).slope; });
            store(grad, g + at);
        }
#pragma unroll
        for (int k = 0; k < 9; ++k)
            accumulate(totals[k], grad, window[k]);
        accumulate(totals[9], grad);
    });
#pragma unroll
    for (int k = 0; k < 10; ++k)
        columns.add_up(totals[k], sums + k * p.shape.channels);
}

template <typename T>
Index pixel_count(const DepthwiseProblem<T>& p) {
    return p.images * p.shape.height * p.shape.width;
}

template <typename T>
void launch_convolve(const DepthwiseProblem<T>& p, bool mirrored, T* y, Stream stream) {
    const auto run = [&](auto width) {
        const Columns<width> columns(pixel_count(p), p.shape.channels);
        launch("depthwise convolution", convolve<width, T>, columns.grid(), stream, p, columns,
               mirrored, y);
    };
    with_pack_width(p.shape.channels, run, p.x, p.taps, p.bias, p.gate, y);
}

} // namespace

template <typename T>
void depthwise_forward(const DepthwiseProblem<T>& p, T* y, Stream stream) {
    launch_convolve(p, false, y, stream);
}

template <typename T>
void depthwise_backward(const DepthwiseProblem<T>& p, const T* grad_y, T* scratch, T* grad_x,
                        T* grad_gate, float* sums, Stream stream) {
    const auto run = [&](auto width) {
        const Columns<width> columns(pixel_count(p), p.shape.channels);
        launch("depthwise convolution's backward", differentiate<width, T>, columns.grid(), stream,
               p, columns, grad_y, scratch, grad_gate, sums);
    };
    with_pack_width(p.shape.channels, run, p.x, p.taps, p.bias, p.gate, grad_y, scratch, grad_gate);
    const T* g = scratch != nullptr ? scratch : grad_y;
    launch_convolve<T>({p.images, p.shape, g, p.taps, nullptr, nullptr, Activation::None}, true,
                       grad_x, stream);
}

template void depthwise_forward(const DepthwiseProblem<float>&, float*, Stream);
template void depthwise_forward(const DepthwiseProblem<Bfloat16>&, Bfloat16*, Stream);
template void depthwise_backward(const DepthwiseProblem<float>&, const float*, float*, float*,
                                 float*, float*, Stream);
template void depthwise_backward(const DepthwiseProblem<Bfloat16>&, const Bfloat16*, Bfloat16*,
                                 Bfloat16*, Bfloat16*, float*, Stream);

} // namespace fvrt::cuda
