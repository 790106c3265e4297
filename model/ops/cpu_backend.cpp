// Allocates the operators' results and shares their kernels' work among threads.
#include "model/ops/cpu_scan.h"
#include "model/ops/cpu_tasks.h"

namespace fvrt::ops {
namespace {

using namespace kernels;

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
    const MapShape shape = shape_of(x);
    const Tensor y = x.new_empty({x.size(0), 2 * shape.height, 2 * shape.width, shape.channels});
    for_tasks(x.size(0) * shape.height, [&](Index task) {
        const Index image = task / shape.height;
        const Index row = task % shape.height;
        carafe_forward(shape, {row, row + 1}, at_index(x, image), at_index(in[1], image),
                       at_index(y, image));
    });
    return {y};
}

Tensors carafe_grad(Inputs in, const Settings& /*settings*/, const Tensor& /*saved*/,
                    const Tensor& grad) {
    const Tensor& x = in[0];
    const Tensor grad_x = at::zeros_like(x);
    const Tensor grad_logits = at::empty_like(in[1]);
    for_tasks(x.size(0), [&](Index image) {
        carafe_backward(shape_of(x), at_index(x, image), at_index(in[1], image),
                        at_index(grad, image), at_index(grad_x, image),
                        at_index(grad_logits, image));
    });
    return {grad_x, grad_logits};
}

template <typename T>
SamplingTensors<T> level_tensors(Inputs tensors, Index level) {
    return {at_index(tensors[0]), at_index(tensors[1]), at_index(tensors[2 + level])};
}

SamplingProblem sampling_problem(Inputs in, const SamplingShape& shape, Index image, Index level,
                                 Span queries) {
    return {shape, image, level, queries, level_tensors<const float>(in, level)};
}

Output sample(Inputs in, const Settings& /*settings*/) {
    const SamplingShape shape = sampling_shape(in);
    const Tensor y = in[2].new_empty({shape.heads, shape.images, shape.queries, shape.columns});
    y.slice(3, shape.first_column[shape.levels] + shape.levels).zero_();
    for_rows(shape.queries, [&](Span queries) {
        for (Index image = 0; image < shape.images; ++image)
            for (Index level = 0; level < shape.levels; ++level)
                sampling_forward(sampling_problem(in, shape, image, level, queries), at_index(y));
    });
    return {y};
}

Tensors sample_grad(Inputs in, const Settings& /*settings*/, const Tensor& /*saved*/,
                    const Tensor& grad) {
    const SamplingShape shape = sampling_shape(in);
    Tensors result = c10::fmap(in, [](const Tensor& input) { return at::zeros_like(input); });
    for_tasks(shape.images * shape.levels, [&](Index task) {
        const Index level = task % shape.levels;
        sampling_backward(
            sampling_problem(in, shape, task / shape.levels, level, {0, shape.queries}),
            at_index(grad), level_tensors<float>(result, level));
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
    static const Backend backend{{cpu_scan, cpu_scan_grad},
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
