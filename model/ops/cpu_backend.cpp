// Allocates the operators' results and shares their kernels' work among threads.
#include "model/kernels/kernels.h"
#include "model/ops/backend.h"

namespace fvrt::ops {
namespace {

using namespace kernels;

/// The data of `tensor[index]`, or null for an undefined tensor.
float* at_index(const Tensor& tensor, Index index = 0) {
    return tensor.defined() ? tensor.data_ptr<float>() + index * tensor.stride(0) : nullptr;
}

template <typename Task>
void for_tasks(Index count, const Task& task) {
    at::parallel_for(0, count, 1, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i)
            task(i);
    });
}

Span part_of(Index count, Index part, Index parts) {
    return {count * part / parts, count * (part + 1) / parts};
}

/// Gives each thread a span of rows.
template <typename Task>
void for_rows(Index rows, const Task& task) {
    at::parallel_for(0, rows, 1, [&](Index begin, Index end) { task(Span{begin, end}); });
}

/// Like for_rows(), for tasks that add to [terms, channels] sums. Long inputs are summed in many
/// parts, which keeps float32 accurate.
template <typename Task>
Tensor sum_over_rows(const Tensor& x, Index rows, Index terms, const Task& task) {
    const Index parts = std::min<Index>(rows, at::get_num_threads() * (1 + x.numel() / (1 << 20)));
    const Tensor sums = x.new_zeros({parts, terms, x.size(-1)});
    for_tasks(parts, [&](Index part) { task(part_of(rows, part, parts), at_index(sums, part)); });
    return parts == 1 ? sums[0] : sums.sum(0);
}

Tensor empty_like_gate(Inputs in) {
    return gate_of(in).defined() ? at::empty_like(gate_of(in)) : Tensor();
}

Tensor in_whole_blocks(const Tensor& tensor) {
    const Index extra = -tensor.size(-1) & (scan_channel_block - 1);
    return extra == 0 ? tensor : at::constant_pad_nd(tensor, {0, extra});
}

Tensors scan_inputs(Inputs in) {
    Tensors padded = in.vec();
    for (const size_t i : {0, 2, 3, 4, 5})
        padded[i] = in_whole_blocks(in[i]);
    return padded;
}

ScanProblem scan_problem(Inputs in, Index image) {
    return {shape_of(in[0]),
            in[2].size(1),
            {at_index(in[0], image), at_index(in[1], image), at_index(in[2]), at_index(in[3]),
             at_index(in[4])}};
}

/// An image's channels are split only as far as it takes to occupy the threads.
Index scan_parts(const Tensor& u) {
    return std::min(parts_of<Index>(at::get_num_threads(), u.size(0)),
                    u.size(3) / scan_channel_block);
}

Span scan_channels(const Tensor& u, Index part, Index parts) {
    const Span blocks = part_of(u.size(3) / scan_channel_block, part, parts);
    return {blocks.begin * scan_channel_block, blocks.end * scan_channel_block};
}

Output scan(Inputs given, const Settings& settings) {
    const Tensors in = scan_inputs(given);
    const Tensor& u = in[0];
    const Index chunks = parts_of(u.size(1) * u.size(2), scan_chunk);
    const Tensor y = u * in[5];
    const Tensor saved =
        settings.training
            ? u.new_empty({u.size(0), scan_directions, chunks, scan_states, u.size(3)})
            : Tensor();
    const Index parts = scan_parts(u);
    for_tasks(u.size(0) * parts, [&](Index task) {
        const Index image = task / parts;
        scan_forward(scan_problem(in, image), scan_channels(u, task % parts, parts),
                     at_index(y, image), at_index(saved, image));
    });
    return {y.sizes() == given[0].sizes() ? y : y.narrow(3, 0, given[0].size(3)).clone(), saved};
}

Tensor zeros_for_each(Index count, const Tensor& like) {
    std::vector<int64_t> shape = like.sizes().vec();
    shape.insert(shape.begin(), count);
    return like.new_zeros(shape);
}

Tensors scan_grad(Inputs given, const Settings& /*settings*/, const Tensor& saved,
                  const Tensor& upstream) {
    const Tensors in = scan_inputs(given);
    const Tensor grad = in_whole_blocks(upstream);
    const Tensor& u = in[0];
    const Index parts = scan_parts(u);
    // Images share the parameters and channel parts share `projected`, so each has its own copy.
    const Tensor grad_u = grad * in[5];
    const Tensor projected = zeros_for_each(parts, in[1]);
    const Tensor w_dt = zeros_for_each(u.size(0), in[2]);
    const Tensor b_dt = zeros_for_each(u.size(0), in[3]);
    const Tensor decay = zeros_for_each(u.size(0), in[4]);
    for_tasks(u.size(0) * parts, [&](Index task) {
        const Index image = task / parts;
        const Index part = task % parts;
        scan_backward(scan_problem(in, image), scan_channels(u, part, parts),
                      at_index(saved, image), at_index(grad, image),
                      {at_index(grad_u, image),
                       at_index(projected, part) + image * projected.stride(1),
                       at_index(w_dt, image), at_index(b_dt, image), at_index(decay, image)});
    });
    Tensors result{grad_u,       parts == 1 ? projected[0] : projected.sum(0),
                   w_dt.sum(0),  b_dt.sum(0),
                   decay.sum(0), (grad * u).sum({0, 1, 2})};
    for (size_t i = 0; i < result.size(); ++i)
        result[i] = result[i].narrow(-1, 0, given[i].size(-1));
    return result;
}

DepthwiseProblem depthwise_problem(Inputs in, const Settings& settings) {
    return {shape_of(in[0]), at_index(in[0]),       at_index(in[1]),
            at_index(in[2]), at_index(gate_of(in)), settings.activation};
}

Output depthwise(Inputs in, const Settings& settings) {
    const Tensor y = at::empty_like(in[0]);
    for_rows(y.size(0) * y.size(1), [&](Span rows) {
        depthwise_forward(depthwise_problem(in, settings), rows, at_index(y));
    });
    return {y};
}

Tensors depthwise_grad(Inputs in, const Settings& settings, const Tensor& /*saved*/,
                       const Tensor& grad) {
    const Tensor grad_gate = empty_like_gate(in);
    const bool plain = settings.activation == Activation::None && !grad_gate.defined();
    const Tensor g = plain ? grad : at::empty_like(grad);
    const Tensor sums = sum_over_rows(g, g.size(0) * g.size(1), 10, [&](Span rows, float* into) {
        depthwise_backward(depthwise_problem(in, settings), rows, at_index(grad), at_index(g),
                           at_index(grad_gate), into);
    });
    return {depthwise({g, in[1].flip(0), at::zeros_like(in[2])}, {}).value, sums.narrow(0, 0, 9),
            sums[9], grad_gate};
}

Tensor moments(const Tensor& x) {
    const Index channels = x.size(-1);
    Tensor result = sum_over_rows(x, pixel_count(x), 2, [&](Span rows, float* sums) {
        moment_sums(channels, rows, at_index(x), sums);
    });
    const auto count = static_cast<float>(pixel_count(x));
    const float* origin = at_index(x);
    float* mean = at_index(result, 0);
    float* variance = at_index(result, 1);
    for (Index c = 0; c < channels; ++c) {
        const float shift = mean[c] / count;
        mean[c] = origin[c] + shift;
        variance[c] = std::max(variance[c] / count - shift * shift, 0.0F);
    }
    return result;
}

/// Owns the constants that a Normalisation points to.
struct NormConstants {
    NormConstants(Inputs in, const Settings& settings)
        : inverse_std((in[3][1] + settings.eps).rsqrt_()),
          scale(in[1] * inverse_std), norm{scale.size(0), at_index(in[3]), at_index(scale),
                                           at_index(in[2]), settings.activation} {}

    Tensor inverse_std;
    Tensor scale;
    Normalisation norm;
};

Output batch_norm(Inputs in, const Settings& settings) {
    const NormConstants constants(in, settings);
    const Tensor y = at::empty_like(in[0]);
    for_rows(pixel_count(y),
             [&](Span rows) { norm_forward(constants.norm, rows, at_index(in[0]), at_index(y)); });
    return {y};
}

Tensors batch_norm_grad(Inputs in, const Settings& settings, const Tensor& /*saved*/,
                        const Tensor& grad) {
    const NormConstants constants(in, settings);
    const Tensor& x = in[0];
    const Tensor g = at::empty_like(x);
    const Tensor sums = sum_over_rows(x, pixel_count(x), 2, [&](Span rows, float* into) {
        norm_activation_grad(constants.norm, rows, at_index(x), at_index(grad), at_index(g), into);
    });
    const Tensor terms =
        sums * (settings.training ? 1.0 / static_cast<double>(pixel_count(x)) : 0.0);
    terms[1].mul_(constants.inverse_std).mul_(constants.inverse_std);
    for_rows(pixel_count(x), [&](Span rows) {
        norm_input_grad(constants.norm, rows, at_index(x), at_index(terms), at_index(g));
    });
    return {g, sums[1] * constants.inverse_std, sums[0], Tensor()};
}

LayerNormProblem layer_norm_problem(Inputs in, const Settings& settings) {
    return {in[0].size(-1),  at_index(in[0]),       at_index(in[1]),
            at_index(in[2]), at_index(gate_of(in)), static_cast<float>(settings.eps)};
}

Output layer_norm(Inputs in, const Settings& settings) {
    const Tensor y = at::empty_like(in[0]);
    for_rows(pixel_count(y), [&](Span rows) {
        layer_norm_forward(layer_norm_problem(in, settings), rows, at_index(y));
    });
    return {y};
}

Tensors layer_norm_grad(Inputs in, const Settings& settings, const Tensor& /*saved*/,
                        const Tensor& grad) {
    const Tensor grad_x = at::empty_like(in[0]);
    const Tensor grad_gate = empty_like_gate(in);
    const Tensor sums = sum_over_rows(grad, pixel_count(grad), 2, [&](Span rows, float* into) {
        layer_norm_backward(layer_norm_problem(in, settings), rows, at_index(grad),
                            at_index(grad_x), at_index(grad_gate), into);
    });
    return {grad_x, sums[0], sums[1], grad_gate};
}

Output carafe(Inputs in, const Settings& /*settings*/) {
    const Tensor& x = in[0];
    const Tensor weights = in[1].transpose(3, 4).softmax(4);
    const MapShape shape = shape_of(x);
    const Tensor y = x.new_empty({x.size(0), 2 * shape.height, 2 * shape.width, shape.channels});
    for_tasks(x.size(0) * shape.height, [&](Index task) {
        const Index image = task / shape.height;
        const Index row = task % shape.height;
        carafe_forward(shape, {row, row + 1}, at_index(x, image), at_index(weights, image),
                       at_index(y, image));
    });
    return {y, weights};
}

Tensors carafe_grad(Inputs in, const Settings& /*settings*/, const Tensor& weights,
                    const Tensor& grad) {
    const Tensor& x = in[0];
    const Tensor grad_x = at::zeros_like(x);
    const Tensor grad_weights = at::zeros_like(weights);
    for_tasks(x.size(0), [&](Index image) {
        carafe_backward(shape_of(x), at_index(x, image), at_index(weights, image),
                        at_index(grad, image), at_index(grad_x, image),
                        at_index(grad_weights, image));
    });
    return {grad_x,
            at::_softmax_backward_data(grad_weights, weights, 4, at::kFloat).transpose(3, 4)};
}

template <typename T>
SamplingTensors<T> level_tensors(Inputs tensors, Index level) {
    return {at_index(tensors[0]), at_index(tensors[1]), at_index(tensors[2 + level])};
}

template <typename Task>
void for_levels(Inputs in, const Task& task) {
    const SamplingShape shape = sampling_shape(in);
    for_tasks(shape.images * shape.levels, [&](Index index) {
        const Index level = index % shape.levels;
        task({shape, index / shape.levels, level, level_tensors<const float>(in, level)});
    });
}

Output sample(Inputs in, const Settings& /*settings*/) {
    const SamplingShape shape = sampling_shape(in);
    const Tensor y = in[2].new_zeros({shape.heads, shape.images, shape.queries, shape.columns});
    for_levels(in, [&](const SamplingProblem& problem) { sampling_forward(problem, at_index(y)); });
    return {y};
}

Tensors sample_grad(Inputs in, const Settings& /*settings*/, const Tensor& /*saved*/,
                    const Tensor& grad) {
    Tensors result = c10::fmap(in, [](const Tensor& input) { return at::zeros_like(input); });
    for_levels(in, [&](const SamplingProblem& problem) {
        sampling_backward(problem, at_index(grad), level_tensors<float>(result, problem.level));
    });
    return result;
}

Tensor overlapped(const Tensor& boxes, double iou) {
    const Index count = boxes.size(1);
    Tensor result = boxes.new_empty({boxes.size(0), count}, at::kBool);
    bool* out = result.data_ptr<bool>();
    for_tasks(result.numel(), [&](Index i) {
        out[i] = overlaps_earlier(at_index(boxes, i / count), i % count, static_cast<float>(iou));
    });
    return result;
}

} // namespace

const Backend& cpu_backend() {
    static const Backend backend{{scan, scan_grad},
                                 {depthwise, depthwise_grad},
                                 {batch_norm, batch_norm_grad},
                                 {layer_norm, layer_norm_grad},
                                 {carafe, carafe_grad},
                                 {sample, sample_grad},
                                 moments,
                                 overlapped};
    return backend;
}

} // namespace fvrt::ops
