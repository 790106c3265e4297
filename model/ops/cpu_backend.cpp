// Allocates the operators' results and shares their kernels' work among threads.
#include "model/kernels/kernels.h"
#include "model/torch.h"

#include <torch/library.h>

namespace fvrt::kernels {
namespace {

using Tensors = std::vector<Tensor>;

/// The data of `tensor[index]`.
float* at_index(const Tensor& tensor, Index index = 0) {
    return tensor.data_ptr<float>() + index * tensor.stride(0);
}

MapShape shape_of(const Tensor& x) {
    return {x.size(1), x.size(2), x.size(3)};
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
    const Index parts = std::min<Index>(rows, at::get_num_threads() + x.numel() / (1 << 20));
    const Tensor sums = x.new_zeros({parts, terms, x.size(-1)});
    for_tasks(parts, [&](Index part) { task(part_of(rows, part, parts), at_index(sums, part)); });
    return parts == 1 ? sums[0] : sums.sum(0);
}

ScanProblem scan_problem(at::TensorList in, Index image) {
    return {shape_of(in[0]),
            in[2].size(1),
            {at_index(in[0], image), at_index(in[1], image), at_index(in[2]), at_index(in[3]),
             at_index(in[4])}};
}

/// An image's channels are split only as far as it takes to occupy the threads.
Index scan_parts(const Tensor& u) {
    const Index images = std::max<Index>(u.size(0), 1);
    return std::clamp<Index>((at::get_num_threads() + images - 1) / images, 1,
                             u.size(3) / scan_channel_block);
}

Span scan_channels(const Tensor& u, Index part, Index parts) {
    const Span blocks = part_of(u.size(3) / scan_channel_block, part, parts);
    return {blocks.begin * scan_channel_block, blocks.end * scan_channel_block};
}

Tensors scan(at::TensorList in, bool save) {
    const Tensor& u = in[0];
    const Index chunks = (u.size(1) * u.size(2) + scan_chunk - 1) / scan_chunk;
    const Tensor y = at::zeros_like(u);
    const Tensor saved =
        u.new_empty({save ? u.size(0) : 0, scan_directions, chunks, scan_states, u.size(3)});
    const Index parts = scan_parts(u);
    for_tasks(u.size(0) * parts, [&](Index task) {
        const Index image = task / parts;
        scan_forward(scan_problem(in, image), scan_channels(u, task % parts, parts),
                     at_index(y, image), save ? at_index(saved, image) : nullptr);
    });
    return {y, saved};
}

Tensor zeros_for_each(Index count, const Tensor& like) {
    std::vector<int64_t> shape = like.sizes().vec();
    shape.insert(shape.begin(), count);
    return like.new_zeros(shape);
}

Tensors scan_grad(at::TensorList in, const Tensor& saved, const Tensor& grad) {
    const Tensor& u = in[0];
    const Index parts = scan_parts(u);
    // Images share the parameters and channel parts share `projected`, so each has its own copy.
    const Tensor grad_u = at::zeros_like(u);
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
    return {grad_u, parts == 1 ? projected[0] : projected.sum(0), w_dt.sum(0), b_dt.sum(0),
            decay.sum(0)};
}

Tensor depthwise(const Tensor& x, const Tensor& taps, const Tensor& bias) {
    Tensor y = at::empty_like(x);
    for_rows(x.size(0) * x.size(1), [&](Span rows) {
        depthwise_forward(shape_of(x), rows, at_index(x), at_index(taps), at_index(bias),
                          at_index(y));
    });
    return y;
}

Tensor depthwise_grad(const Tensor& x, const Tensor& grad) {
    return sum_over_rows(x, x.size(0) * x.size(1), 10, [&](Span rows, float* sums) {
        depthwise_parameter_grad(shape_of(x), rows, at_index(x), at_index(grad), sums);
    });
}

Index pixel_count(const Tensor& x) {
    return x.numel() / x.size(-1);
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

Normalisation normalisation(const Tensor& constants, bool silu) {
    return {constants.size(1), at_index(constants, 0), at_index(constants, 1),
            at_index(constants, 2), silu};
}

Tensor norm(const Tensor& x, const Tensor& constants, bool silu) {
    Tensor y = at::empty_like(x);
    for_rows(pixel_count(x), [&](Span rows) {
        norm_forward(normalisation(constants, silu), rows, at_index(x), at_index(y));
    });
    return y;
}

Tensors norm_grad(const Tensor& x, const Tensor& constants, const Tensor& inverse_std, bool silu,
                  bool own_moments, const Tensor& grad) {
    const Normalisation n = normalisation(constants, silu);
    const Tensor g = at::empty_like(x);
    const Tensor sums = sum_over_rows(x, pixel_count(x), 2, [&](Span rows, float* into) {
        norm_activation_grad(n, rows, at_index(x), at_index(grad), at_index(g), into);
    });
    const Tensor terms = sums * (own_moments ? 1.0 / static_cast<double>(pixel_count(x)) : 0.0);
    terms[1].mul_(inverse_std).mul_(inverse_std);
    for_rows(pixel_count(x), [&](Span rows) {
        norm_input_grad(n, rows, at_index(x), at_index(terms), at_index(g));
    });
    return {g, sums[1] * inverse_std, sums[0]};
}

Tensor carafe(const Tensor& x, const Tensor& weights) {
    const MapShape shape = shape_of(x);
    Tensor y = x.new_empty({x.size(0), 2 * shape.height, 2 * shape.width, shape.channels});
    for_tasks(x.size(0) * shape.height, [&](Index task) {
        const Index image = task / shape.height;
        const Index row = task % shape.height;
        carafe_forward(shape, {row, row + 1}, at_index(x, image), at_index(weights, image),
                       at_index(y, image));
    });
    return y;
}

Tensors carafe_grad(const Tensor& x, const Tensor& weights, const Tensor& grad) {
    Tensors result{at::zeros_like(x), at::zeros_like(weights)};
    for_tasks(x.size(0), [&](Index image) {
        carafe_backward(shape_of(x), at_index(x, image), at_index(weights, image),
                        at_index(grad, image), at_index(result[0], image),
                        at_index(result[1], image));
    });
    return result;
}

template <typename Task>
void for_heads(at::TensorList in, at::IntArrayRef level_sizes, const Task& task) {
    const Index heads = in[0].size(2);
    const auto levels = static_cast<Index>(level_sizes.size() / 2);
    for_tasks(in[0].size(0) * heads, [&](Index index) {
        const Index image = index / heads;
        const SamplingProblem problem{
            in[2].size(1),
            heads,
            in[0].size(3),
            levels,
            in[2].size(3) / levels,
            level_sizes.data(),
            {at_index(in[0], image), at_index(in[1], image), at_index(in[2], image)}};
        task(problem, image, index % heads);
    });
}

Tensor sample(at::TensorList in, at::IntArrayRef level_sizes) {
    Tensor y = in[0].new_zeros({in[0].size(0), in[2].size(1), in[0].size(2), in[0].size(3)});
    for_heads(in, level_sizes, [&](const SamplingProblem& problem, Index image, Index head) {
        sampling_forward(problem, head, at_index(y, image));
    });
    return y;
}

Tensors sample_grad(at::TensorList in, at::IntArrayRef level_sizes, const Tensor& grad) {
    Tensors result{at::zeros_like(in[0]), at::zeros_like(in[1]), at::zeros_like(in[2])};
    for_heads(in, level_sizes, [&](const SamplingProblem& problem, Index image, Index head) {
        sampling_backward(
            problem, head, at_index(grad, image),
            {at_index(result[0], image), at_index(result[1], image), at_index(result[2], image)});
    });
    return result;
}

} // namespace

TORCH_LIBRARY_IMPL(fvrt, CPU, m) {
    m.impl("scan", scan);
    m.impl("scan_backward", scan_grad);
    m.impl("depthwise", depthwise);
    m.impl("depthwise_parameter_grad", depthwise_grad);
    m.impl("moments", moments);
    m.impl("norm", norm);
    m.impl("norm_backward", norm_grad);
    m.impl("carafe", carafe);
    m.impl("carafe_backward", carafe_grad);
    m.impl("sample", sample);
    m.impl("sample_backward", sample_grad);
}

} // namespace fvrt::kernels
