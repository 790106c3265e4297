#include "cuda/kernels/columns.cuh"

namespace fvrt::cuda {
namespace {

/// Sums are taken about the first row, so that a large mean does not cancel the variance.
template <int N, typename T>
__global__ void sum_moments(const Columns<N> columns, Index channels, const T* x, float* sums) {
    const Pack<N> origin = load<N>(x + columns.channel());
    Pack<N> sum{};
    Pack<N> squares{};
    columns.for_rows([&](Index, Index at) {
        Pack<N> value = load<N>(x + at);
        accumulate(value, origin, -1);
        accumulate(sum, value);
        accumulate(squares, value, value);
    });
    columns.add_up(sum, sums);
    columns.add_up(squares, sums + channels);
}

template <typename T>
__global__ void finish_moments(Index rows, Index channels, const T* x, float* moments) {
    const Index c = thread_number();
    if (c >= channels)
        return;
    const float shift = moments[c] / static_cast<float>(rows);
    const float variance = moments[channels + c] / static_cast<float>(rows) - shift * shift;
    moments[c] = widen(x[c]) + shift;
    moments[channels + c] = variance < 0 ? 0 : variance;
}

/// The constants of a thread's channels.
template <int N, typename T>
struct Norm {
    __device__ __forceinline__ Norm(const BatchNormProblem<T>& problem, int c)
        : p(problem), mean(each<N>([&](int i) { return problem.moments[c + i]; })),
          inverse_std(each<N>([&](int i) {
              return rsqrtf(problem.moments[problem.channels + c + i] + problem.eps);
          })),
          weight(each<N>([&](int i) { return problem.weight[c + i]; })),
          bias(each<N>([&](int i) { return problem.bias[c + i]; })) {}

    __device__ __forceinline__ Pack<N> standard(Index at) const {
        const Pack<N> x = load<N>(p.x + at);
        return each<N>([&](int i) { return (x[i] - mean[i]) * inverse_std[i]; });
    }

    __device__ __forceinline__ Activated activated(const Pack<N>& z, int i) const {
        return activate(p.activation, z[i] * weight[i] + bias[i]);
    }

    /// The gradient ahead of the activation.
    __device__ __forceinline__ Pack<N> gradient(const Pack<N>& z, const T* grad_y) const {
        const Pack<N> grad = load<N>(grad_y);
        return each<N>([&](int i) { return grad[i] * activated(z, i).slope; });
    }

    const BatchNormProblem<T>& p;
    Pack<N> mean, inverse_std, weight, bias;
};

template <int N, typename T>
__global__ void normalise(const BatchNormProblem<T> p, const Columns<N> columns, T* y) {
    const Norm<N, T> norm(p, columns.channel());
    columns.for_rows([&](Index, Index at) {
        const Pack<N> z = norm.standard(at);
        store(each<N>([&](int i) { return norm.activated(z, i).value; }), y + at);
    });
}

template <int N, typename T>
__global__ void sum_gradients(const BatchNormProblem<T> p, const Columns<N> columns,
                              const T* grad_y, float* sums) {
    const Norm<N, T> norm(p, columns.channel());
    Pack<N> grad_weight{};
    Pack<N> grad_bias{};
    columns.for_rows([&](Index, Index at) {
        const Pack<N> z = norm.standard(at);
        const Pack<N> g = norm.gradient(z, grad_y + at);
        accumulate(grad_weight, g, z);
        accumulate(grad_bias, g);
    });
    columns.add_up(grad_weight, sums);
    columns.add_up(grad_bias, sums + p.channels);
}

template <int N, typename T>
__global__ void differentiate(const BatchNormProblem<T> p, const Columns<N> columns,
                              const T* grad_y, const float* sums, T* grad_x) {
    const int c = columns.channel();
    const Norm<N, T> norm(p, c);
    const float share = p.own_moments ? 1 / static_cast<float>(p.rows) : 0;
    const Pack<N> slope = each<N>([&](int i) { return sums[c + i] * share; });
    const Pack<N> offset = each<N>([&](int i) { return sums[p.channels + c + i] * share; });
    columns.for_rows([&](Index, Index at) {
        const Pack<N> z = norm.standard(at);
        const Pack<N> g = norm.gradient(z, grad_y + at);
        store(each<N>([&](int i) {
                  return (g[i] - offset[i] - slope[i] * z[i]) * norm.weight[i] *
                         norm.inverse_std[i];
              }),
              grad_x + at);
    });
}

} // namespace

template <typename T>
void channel_moments(Index rows, Index channels, const T* x, float* moments, Stream stream) {
    const auto run = [&](auto width) {
        const Columns<width> columns(rows, channels);
        launch("BatchNorm's sums", sum_moments<width, T>, columns.grid(), stream, columns, channels,
               x, moments);
    };
    with_pack_width(channels, run, x);
    launch("BatchNorm's moments", finish_moments<T>, linear_grid(channels), stream, rows, channels,
           x, moments);
}

template <typename T>
void batch_norm_forward(const BatchNormProblem<T>& p, T* y, Stream stream) {
    const auto run = [&](auto width) {
        const Columns<width> columns(p.rows, p.channels);
        launch("BatchNorm", normalise<width, T>, columns.grid(), stream, p, columns, y);
    };
    with_pack_width(p.channels, run, p.x, y);
}

template <typename T>
void batch_norm_backward(const BatchNormProblem<T>& p, const T* grad_y, T* grad_x, float* sums,
                         Stream stream) {
    const auto run = [&](auto width) {
        const Columns<width> columns(p.rows, p.channels);
        launch("BatchNorm's backward sums", sum_gradients<width, T>, columns.grid(), stream, p,
               columns, grad_y, sums);
        launch("BatchNorm's backward", differentiate<width, T>, columns.grid(), stream, p, columns,
               grad_y, sums, grad_x);
    };
    with_pack_width(p.channels, run, p.x, grad_y, grad_x);
}

template void channel_moments(Index, Index, const float*, float*, Stream);
template void channel_moments(Index, Index, const Bfloat16*, float*, Stream);
template void batch_norm_forward(const BatchNormProblem<float>&, float*, Stream);
template void batch_norm_forward(const BatchNormProblem<Bfloat16>&, Bfloat16*, Stream);
template void batch_norm_backward(const BatchNormProblem<float>&, const float*, float*, float*,
                                  Stream);
template void batch_norm_backward(const BatchNormProblem<Bfloat16>&, const Bfloat16*, Bfloat16*,
                                  float*, Stream);

} // namespace fvrt::cuda
