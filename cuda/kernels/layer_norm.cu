#include "cuda/kernels/columns.cuh"

namespace fvrt::cuda {
namespace {

/// A row shared by `lanes` neighbouring threads, with its mean and variance.
template <int N, typename X, typename T>
class Row {
public:
    __device__ __forceinline__ Row(const LayerNormProblem<X, T>& problem, int lanes)
        : number(Index{blockIdx.x} * (blockDim.x / lanes) + threadIdx.x / lanes), m_p(problem),
          m_lanes(lanes) {
        const Pack<N> ones = each<N>([](int) { return 1.0F; });
        mean = average([&](int, Index at) { return dot(load<N>(m_p.x + at), ones); });
        const float variance = average([&](int, Index at) {
            const Pack<N> centred = standard(at);
            return dot(centred, centred);
        });
        inverse_std = rsqrtf(variance + m_p.eps);
    }

    /// Calls visit(channel, offset) for this thread's packs. Threads past the last row have none.
    template <typename Visit>
    __device__ __forceinline__ void for_packs(const Visit& visit) const {
        const int end = number < m_p.rows ? static_cast<int>(m_p.channels) : 0;
        for (int c = (static_cast<int>(threadIdx.x) & (m_lanes - 1)) * N; c < end; c += m_lanes * N)
            visit(c, number * m_p.channels + c);
    }

    /// The sum of term(channel, offset) over the row's packs, for each channel.
    template <typename Term>
    __device__ __forceinline__ float average(const Term& term) const {
        float sum = 0;
        for_packs([&](int c, Index at) { sum += term(c, at); });
        return lane_sum(sum, m_lanes) / static_cast<float>(m_p.channels);
    }

    __device__ __forceinline__ Pack<N> standard(Index at) const {
        const Pack<N> x = load<N>(m_p.x + at);
        return each<N>([&](int i) { return (x[i] - mean) * inverse_std; });
    }

    __device__ __forceinline__ Pack<N> normalised(int c, Index at) const {
        Pack<N> result = load<N>(m_p.bias + c);
        accumulate(result, standard(at), load<N>(m_p.weight + c));
        return result;
    }

    Index number;
    float mean = 0;
    float inverse_std = 1;

private:
    const LayerNormProblem<X, T>& m_p;
    int m_lanes;
};

template <int N, typename X, typename T>
__device__ __forceinline__ Pack<N> gated(const LayerNormProblem<X, T>& p, const Pack<N>& values,
                                         Index at) {
    if (p.gate == nullptr)
        return values;
    const Pack<N> gate = load<N>(p.gate + at);
    return each<N>([&](int i) { return values[i] * activate(Activation::Gelu, gate[i]).value; });
}

template <int N, typename X, typename T>
__global__ void normalise(const LayerNormProblem<X, T> p, int lanes, T* y) {
    const Row<N, X, T> row(p, lanes);
    row.for_packs([&](int c, Index at) { store(gated(p, row.normalised(c, at), at), y + at); });
}

template <int N, typename X, typename T>
__global__ void differentiate_rows(const LayerNormProblem<X, T> p, int lanes, const T* grad_y,
                                   float* row_moments, X* grad_x, T* grad_gate) {
    const Row<N, X, T> row(p, lanes);
    const auto grad_standard = [&](int c, Index at) {
        Pack<N> result{};
        accumulate(result, gated(p, load<N>(grad_y + at), at), load<N>(p.weight + c));
        return result;
    };
    const Pack<N> ones = each<N>([](int) { return 1.0F; });
    float level = 0;
    const float slope = row.average([&](int c, Index at) {
        const Pack<N> g = grad_standard(c, at);
        level += dot(g, ones);
        return dot(g, row.standard(at));
    });
    const float offset = lane_sum(level, lanes) / static_cast<float>(p.channels);
    row.for_packs([&](int c, Index at) {
        const Pack<N> g = grad_standard(c, at);
        const Pack<N> z = row.standard(at);
        store(each<N>([&](int i) { return (g[i] - offset - slope * z[i]) * row.inverse_std; }),
              grad_x + at);
        if (p.gate != nullptr) {
            const Pack<N> upstream = load<N>(grad_y + at);
            const Pack<N> gate = load<N>(p.gate + at);
            const Pack<N> value = row.normalised(c, at);
            store(each<N>([&](int i) {
                      return upstream[i] * value[i] * activate(Activation::Gelu, gate[i]).slope;
                  }),
                  grad_gate + at);
        }
        if (c == 0) {
            row_moments[2 * row.number] = row.mean;
            row_moments[2 * row.number + 1] = row.inverse_std;
        }
    });
}

template <int N, typename X, typename T>
__global__ void sum_gradients(const LayerNormProblem<X, T> p, const Columns<N> columns,
                              const T* grad_y, const float* row_moments, float* sums) {
    Pack<N> grad_weight{};
    Pack<N> grad_bias{};
    columns.for_rows([&](Index row, Index at) {
        const Pack<N> x = load<N>(p.x + at);
        const Pack<N> g = gated(p, load<N>(grad_y + at), at);
        const float* moments = row_moments + 2 * row;
        accumulate(grad_weight, g,
                   each<N>([&](int i) { return (x[i] - moments[0]) * moments[1]; }));
        accumulate(grad_bias, g);
    });
    columns.add_up(grad_weight, sums);
    columns.add_up(grad_bias, sums + p.channels);
}

int lanes_for(Index packs) {
    int lanes = 1;
    while (lanes < packs && lanes < warp)
        lanes *= 2;
    return lanes;
}

} // namespace

template <typename X, typename T>
void layer_norm_forward(const LayerNormProblem<X, T>& p, T* y, Stream stream) {
    const auto run = [&](auto width) {
        const int lanes = lanes_for(p.channels / width);
        launch("LayerNorm", normalise<width, X, T>, linear_grid(p.rows * lanes), stream, p, lanes,
               y);
    };
    with_pack_width(p.channels, run, p.x, p.weight, p.bias, p.gate, y);
}

template <typename X, typename T>
void layer_norm_backward(const LayerNormProblem<X, T>& p, const T* grad_y, float* scratch,
                         X* grad_x, T* grad_gate, float* sums, Stream stream) {
    const auto run = [&](auto width) {
        const int lanes = lanes_for(p.channels / width);
        launch("LayerNorm's backward", differentiate_rows<width, X, T>, linear_grid(p.rows * lanes),
               stream, p, lanes, grad_y, scratch, grad_x, grad_gate);
        const Columns<width> columns(p.rows, p.channels);
        launch("LayerNorm's backward sums", sum_gradients<width, X, T>, columns.grid(), stream, p,
               columns, grad_y, scratch, sums);
    };
    with_pack_width(p.channels, run, p.x, p.weight, p.bias, p.gate, grad_y, grad_x, grad_gate);
}

template void layer_norm_forward(const LayerNormProblem<float, float>&, float*, Stream);
template void layer_norm_forward(const LayerNormProblem<float, Bfloat16>&, Bfloat16*, Stream);
template void layer_norm_forward(const LayerNormProblem<Bfloat16, Bfloat16>&, Bfloat16*, Stream);
template void layer_norm_backward(const LayerNormProblem<float, float>&, const float*, float*,
                                  float*, float*, float*, Stream);
template void layer_norm_backward(const LayerNormProblem<float, Bfloat16>&, const Bfloat16*, float*,
                                  float*, Bfloat16*, float*, Stream);
template void layer_norm_backward(const LayerNormProblem<Bfloat16, Bfloat16>&, const Bfloat16*,
                                  float*, Bfloat16*, Bfloat16*, float*, Stream);

} // namespace fvrt::cuda
