#include "model/ops/cpu_scan.h"

#include "model/ops/cpu_tasks.h"

namespace fvrt::ops {
namespace {

using namespace kernels;

Tensor in_whole_blocks(const Tensor& tensor) {
    const Index extra = -tensor.size(-1) & (scan_channel_block - 1);
    return extra == 0 ? tensor : at::constant_pad_nd(tensor, {0, extra});
}

Tensors padded_inputs(Inputs in) {
    Tensors padded = in.vec();
    for (const size_t i : {0, 2, 3, 4, 5})
        padded[i] = in_whole_blocks(in[i]);
    return padded;
}

ScanProblem problem_of(Inputs in, Index image) {
    return {shape_of(in[0]),
            in[2].size(1),
            {at_index(in[0], image), at_index(in[1], image), at_index(in[2]), at_index(in[3]),
             at_index(in[4])},
            at_index(in[5])};
}

Index chunks_of(const Tensor& u) {
    return parts_of(u.size(1) * u.size(2), scan_chunk);
}

/// An image's channels are split only as far as it takes to occupy the threads.
Index channel_parts(const Tensor& u) {
    return std::min(parts_of<Index>(at::get_num_threads(), 2 * u.size(0)),
                    u.size(3) / scan_channel_block);
}

/// Calls task(image, channel part, leg). A direction and its reverse run side by side, each through
/// one half of the map and then through the other, so no two threads are ever on the same pixel.
template <typename Task>
void for_legs(const Tensor& u, bool backward, const Task& task) {
    const Index parts = channel_parts(u);
    const Tensor carried = u.new_zeros({u.size(0) * scan_directions, scan_states, u.size(3)});
    for (Index phase = 0; phase < 4; ++phase) {
        for_tasks(u.size(0) * 2 * parts, [&](Index number) {
            const Index part = number % parts;
            const Index half = number / parts % 2;
            const Index image = number / parts / 2;
            const bool reverse = (half != phase % 2) != backward;
            const Index direction = phase / 2 + (reverse ? 2 : 0);
            const Span blocks = part_of(u.size(3) / scan_channel_block, part, parts);
            task(image, part,
                 ScanLeg{direction,
                         part_of(chunks_of(u), half, 2),
                         {blocks.begin * scan_channel_block, blocks.end * scan_channel_block},
                         at_index(carried, image * scan_directions + direction),
                         phase == 0});
        });
    }
}

std::vector<int64_t> stacked_shape(Index count, const Tensor& like) {
    std::vector<int64_t> shape = like.sizes().vec();
    shape.insert(shape.begin(), count);
    return shape;
}

} // namespace

Output cpu_scan(Inputs given, const Settings& settings) {
    const Tensors in = padded_inputs(given);
    const Tensor& u = in[0];
    const Tensor y = at::empty_like(u);
    const Tensor saved =
        settings.training
            ? u.new_empty({u.size(0), scan_directions, chunks_of(u), scan_states, u.size(3)})
            : Tensor();
    for_legs(u, false, [&](Index image, Index /*part*/, const ScanLeg& leg) {
        scan_forward(problem_of(in, image), leg, at_index(y, image), at_index(saved, image));
    });
    return {y.sizes() == given[0].sizes() ? y : y.narrow(3, 0, given[0].size(3)).clone(), saved};
}

Tensors cpu_scan_grad(Inputs given, const Settings& /*settings*/, const Tensor& saved,
                      const Tensor& upstream) {
    const Tensors in = padded_inputs(given);
    const Tensor grad = in_whole_blocks(upstream);
    const Tensor& u = in[0];
    // Images share the parameters and channel parts share `projected`, so each has its own copy.
    const auto for_each_image = [&](const Tensor& like) {
        return u.new_zeros(stacked_shape(u.size(0), like));
    };
    const Tensor grad_u = at::empty_like(u);
    const Tensor projected = u.new_empty(stacked_shape(channel_parts(u), in[1]));
    const Tensor w_dt = for_each_image(in[2]);
    const Tensor b_dt = for_each_image(in[3]);
    const Tensor decay = for_each_image(in[4]);
    const Tensor skip = for_each_image(in[3]);
    for_legs(u, true, [&](Index image, Index part, const ScanLeg& leg) {
        scan_backward(
            problem_of(in, image), leg,
            {at_index(saved, image),
             at_index(grad, image),
             {at_index(grad_u, image), at_index(projected, part) + image * projected.stride(1),
              at_index(w_dt, image), at_index(b_dt, image), at_index(decay, image)},
             at_index(skip, image)});
    });
    Tensors result{grad_u,       projected.size(0) == 1 ? projected[0] : projected.sum(0),
                   w_dt.sum(0),  b_dt.sum(0),
                   decay.sum(0), skip.flatten(0, 1).sum(0)};
    for (size_t i = 0; i < result.size(); ++i)
        result[i] = result[i].narrow(-1, 0, given[i].size(-1));
    return result;
}

} // namespace fvrt::ops
