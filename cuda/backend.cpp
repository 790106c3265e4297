// Allocates the operators' results and hands their data to the kernels.
#include "cuda/backend.h"

namespace fvrt::cuda {
namespace {

using ops::gate_of;
using ops::Inputs;
using ops::Output;
using ops::pixel_count;
using ops::Settings;
using ops::shape_of;

/// Null for an undefined tensor.
template <typename T = float>
T* data(const Tensor& tensor) {
    if (!tensor.defined())
        return nullptr;
    if constexpr (std::is_same_v<std::remove_const_t<T>, Bfloat16>)
        return reinterpret_cast<T*>(tensor.data_ptr<at::BFloat16>());
    else
        return tensor.data_ptr<float>();
}

/// Calls use(T()) with the type of `map`.
template <typename Use>
void with_type(const Tensor& map, const Use& use) {
    TORCH_CHECK(pixel_count(map) < (1 << 29),
                "A batch of maps has over 2^29 pixels. Use a smaller batch.");
    if (map.scalar_type() == at::kBFloat16)
        use(Bfloat16());
    else
        use(float());
}

Tensor floats(const Tensor& like, at::IntArrayRef shape) {
    return like.new_empty(shape, at::kFloat);
}

Tensor zeros(const Tensor& like, at::IntArrayRef shape) {
    return like.new_zeros(shape, at::kFloat);
}

Tensor empty_like_gate(Inputs in) {
    return gate_of(in).defined() ? at::empty_like(gate_of(in)) : Tensor();
}

/// Float32 zeros shaped like each of `in`, cleared in one launch.
Tensors zeros_like_each(Inputs in) {
    std::vector<int64_t> sizes;
    for (const Tensor& input : in)
        sizes.push_back(kernels::aligned(input.numel()));
    Tensors result = zeros(in[0], c10::sum_integers(sizes)).split_with_sizes(sizes);
    for (size_t i = 0; i < in.size(); ++i)
        result[i] = result[i].narrow(0, 0, in[i].numel()).view(in[i].sizes());
    return result;
}

template <typename T>
ScanProblem<T> scan_problem(Inputs in, const Tensor& states, const Tensor& spans) {
    return {in[0].size(0),
            shape_of(in[0]),
            static_cast<int>(in[2].size(1)),
            {data<T>(in[0]), data<T>(in[1]), data(in[2]), data(in[3]), data(in[4])},
            data(in[5]),
            data(states),
            data(spans)};
}

Tensor spans_for(const Tensor& states) {
    return floats(states, states.select(3, 0).sizes());
}

Output scan(Inputs in, const Settings& /*settings*/) {
    const Tensor& u = in[0];
    TORCH_CHECK(in[2].size(1) <= largest_scan_rank, "The scan's rank is over ", largest_scan_rank);
    const Index chunks = kernels::parts_of<Index>(u.size(1) * u.size(2), scan_chunk);
    const Tensor y = floats(u, u.sizes());
    const Tensor states =
        floats(u, {u.size(0), kernels::scan_directions, chunks, kernels::scan_states, u.size(3)});
    const Tensor spans = spans_for(states);
    with_type(u, [&]<typename T>(T) {
        scan_forward(scan_problem<T>(in, states, spans), data(y), stream_of(u));
    });
    return {y, states};
}

Tensors scan_grad(Inputs in, const Settings& /*settings*/, const Tensor& states,
                  const Tensor& grad) {
    Tensors g = zeros_like_each(in);
    const Tensor spans = spans_for(states);
    const Tensor carries = at::empty_like(states);
    with_type(in[0], [&]<typename T>(T) {
        scan_backward(scan_problem<T>(in, states, spans), data(grad), data(carries),
                      {data(g[0]), data(g[1]), data(g[2]), data(g[3]), data(g[4])}, data(g[5]),
                      stream_of(grad));
    });
    // Copies, so that the parameters' gradients do not keep the maps' alive.
    for (size_t i = 2; i < g.size(); ++i)
        g[i] = g[i].clone();
    return g;
}

template <typename T>
DepthwiseProblem<T> depthwise_problem(Inputs in, const Settings& settings) {
    return {in[0].size(0), shape_of(in[0]),      data<T>(in[0]),     data(in[1]),
            data(in[2]),   data<T>(gate_of(in)), settings.activation};
}

Output depthwise(Inputs in, const Settings& settings) {
    const Tensor y = at::empty_like(in[0]);
    with_type(y, [&]<typename T>(T) {
        depthwise_forward(depthwise_problem<T>(in, settings), data<T>(y), stream_of(y));
    });
    return {y};
}

Tensors depthwise_grad(Inputs in, const Settings& settings, const Tensor& /*saved*/,
                       const Tensor& grad) {
    const Tensor grad_x = at::empty_like(in[0]);
    const Tensor grad_gate = empty_like_gate(in);
    const bool plain = settings.activation == Activation::None && !grad_gate.defined();
    const Tensor scratch = plain ? Tensor() : at::empty_like(grad_x);
    const Tensor sums = zeros(grad, {10, grad.size(3)});
    with_type(grad, [&]<typename T>(T) {
        depthwise_backward(depthwise_problem<T>(in, settings), data<const T>(grad),
                           data<T>(scratch), data<T>(grad_x), data<T>(grad_gate), data(sums),
                           stream_of(grad));
    });
    return {grad_x, sums.narrow(0, 0, 9), sums[9], grad_gate};
}

Tensor moments(const Tensor& x) {
    Tensor result = zeros(x, {2, x.size(-1)});
    with_type(x, [&]<typename T>(T) {
        channel_moments(pixel_count(x), x.size(-1), data<const T>(x), data(result), stream_of(x));
    });
    return result;
}

template <typename T>
BatchNormProblem<T> batch_norm_problem(Inputs in, const Settings& settings) {
    return {pixel_count(in[0]),
            in[0].size(-1),
            data<T>(in[0]),
            data(in[1]),
            data(in[2]),
            data(in[3]),
            static_cast<float>(settings.eps),
            settings.activation,
            settings.training};
}

Output batch_norm(Inputs in, const Settings& settings) {
    const Tensor y = at::empty_like(in[0]);
    with_type(y, [&]<typename T>(T) {
        batch_norm_forward(batch_norm_problem<T>(in, settings), data<T>(y), stream_of(y));
    });
    return {y};
}

Tensors batch_norm_grad(Inputs in, const Settings& settings, const Tensor& /*saved*/,
                        const Tensor& grad) {
    const Tensor grad_x = at::empty_like(in[0]);
    const Tensor sums = zeros(grad, {2, grad.size(-1)});
    with_type(grad, [&]<typename T>(T) {
        batch_norm_backward(batch_norm_problem<T>(in, settings), data<const T>(grad),
                            data<T>(grad_x), data(sums), stream_of(grad));
    });
    return {grad_x, sums[0], sums[1], Tensor()};
}

/// Calls use(problem) with the types of x and of the result `y`.
template <typename Use>
void with_layer_norm(Inputs in, const Settings& settings, const Tensor& y, const Use& use) {
    const auto with_types = [&]<typename X, typename T>(X, T) {
        use(LayerNormProblem<X, T>{pixel_count(y), y.size(-1), data<X>(in[0]), data(in[1]),
                                   data(in[2]), data<T>(gate_of(in)),
                                   static_cast<float>(settings.eps)});
    };
    with_type(y, [&]<typename T>(T type) {
        if (in[0].scalar_type() == at::kFloat)
            with_types(float(), type);
        else
            with_types(type, type);
    });
}

Output layer_norm(Inputs in, const Settings& settings) {
    const Tensor y = at::empty_like(gate_of(in).defined() ? gate_of(in) : in[0]);
    with_layer_norm(in, settings, y, [&]<typename X, typename T>(const LayerNormProblem<X, T>& p) {
        layer_norm_forward(p, data<T>(y), stream_of(y));
    });
    return {y};
}

Tensors layer_norm_grad(Inputs in, const Settings& settings, const Tensor& /*saved*/,
                        const Tensor& grad) {
    const Tensor grad_x = at::empty_like(in[0]);
    const Tensor grad_gate = empty_like_gate(in);
    const Tensor scratch = floats(grad, {pixel_count(grad), 2});
    const Tensor sums = zeros(grad, {2, grad.size(-1)});
    with_layer_norm(in, settings, grad,
                    [&]<typename X, typename T>(const LayerNormProblem<X, T>& p) {
                        layer_norm_backward(p, data<const T>(grad), data(scratch), data<X>(grad_x),
                                            data<T>(grad_gate), data(sums), stream_of(grad));
                    });
    return {grad_x, sums[0], sums[1], grad_gate};
}

template <typename T>
CarafeProblem<T> carafe_problem(Inputs in) {
    return {in[0].size(0), shape_of(in[0]), data<T>(in[0]), data<T>(in[1])};
}

Output carafe(Inputs in, const Settings& /*settings*/) {
    const Tensor& x = in[0];
    const Tensor y = x.new_empty({x.size(0), 2 * x.size(1), 2 * x.size(2), x.size(3)});
    with_type(
        y, [&]<typename T>(T) { carafe_forward(carafe_problem<T>(in), data<T>(y), stream_of(y)); });
    return {y};
}

Tensors carafe_grad(Inputs in, const Settings& /*settings*/, const Tensor& /*saved*/,
                    const Tensor& grad) {
    Tensors g{at::empty_like(in[0]), at::empty_like(in[1])};
    const Tensor scratch = floats(grad, in[1].sizes());
    with_type(grad, [&]<typename T>(T) {
        carafe_backward(carafe_problem<T>(in), data<const T>(grad), data(scratch), data<T>(g[0]),
                        data<T>(g[1]), stream_of(grad));
    });
    return g;
}

template <typename Map, typename Float>
SamplingTensors<Map, Float> sampling_tensors(Inputs tensors) {
    SamplingTensors<Map, Float> result{data(tensors[0]), data(tensors[1]), {}};
    for (size_t level = 0; level + 2 < tensors.size(); ++level)
        result.maps[level] = data<Map>(tensors[level + 2]);
    return result;
}

template <typename T>
SamplingProblem<T> sampling_problem(Inputs in) {
    return {ops::sampling_shape(in), sampling_tensors<const T, const float>(in)};
}

Output sample(Inputs in, const Settings& /*settings*/) {
    const kernels::SamplingShape s = ops::sampling_shape(in);
    const Tensor y = in[2].new_empty({s.heads, s.images, s.queries, s.columns});
    with_type(y, [&]<typename T>(T) {
        sampling_forward(sampling_problem<T>(in), data<T>(y), stream_of(y));
    });
    return {y};
}

Tensors sample_grad(Inputs in, const Settings& /*settings*/, const Tensor& /*saved*/,
                    const Tensor& grad) {
    Tensors g = zeros_like_each(in);
    with_type(grad, [&]<typename T>(T) {
        sampling_backward(sampling_problem<T>(in), data<const T>(grad),
                          sampling_tensors<float, float>(g), stream_of(grad));
    });
    return g;
}

Tensor overlapped(const Tensor& boxes, double iou) {
    Tensor result = boxes.new_empty({boxes.size(0), boxes.size(1)}, at::kBool);
    find_overlaps(boxes.size(0), boxes.size(1), data(boxes), static_cast<float>(iou),
                  result.data_ptr<bool>(), stream_of(boxes));
    return result;
}

} // namespace

const ops::Backend& backend() {
    static const ops::Backend operators{.scan = {scan, scan_grad},
                                        .depthwise = {depthwise, depthwise_grad},
                                        .batch_norm = {batch_norm, batch_norm_grad},
                                        .layer_norm = {layer_norm, layer_norm_grad},
                                        .carafe = {carafe, carafe_grad},
                                        .sample = {sample, sample_grad},
                                        .moments = moments,
                                        .overlapped = overlapped};
    return operators;
}

} // namespace fvrt::cuda
