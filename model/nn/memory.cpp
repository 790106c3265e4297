#include "model/nn/memory.h"

namespace fvrt {

Memory::Memory(Tensors levels, const std::vector<std::shared_ptr<ConvNorm>>& inputs, Pass& pass)
    : maps(std::move(levels)) {
    Tensors matrices;
    Tensors shifts;
    for (size_t level = 0; level < maps.size(); ++level) {
        const Tensors affine = inputs[level]->affine(maps[level], pass);
        matrices.push_back(affine[0]);
        shifts.push_back(affine[1]);
    }
    lift = pass.derived(&inputs, [&] {
        matrices.push_back(at::stack(shifts, 1));
        const Tensor used = at::cat(matrices, 1);
        return Tensors{
            at::constant_pad_nd(used, {0, kernels::aligned(used.size(1)) - used.size(1)})};
    })[0];
}

int64_t Memory::token_count() const {
    int64_t count = 0;
    for (const Tensor& map : maps)
        count += map.numel() / map.size(3);
    return count;
}

int64_t Memory::first_column(size_t level) const {
    int64_t column = 0;
    for (size_t i = 0; i < level; ++i)
        column += maps[i].size(3);
    return column;
}

Tensor Memory::through(const Linear& layer) const {
    const Tensor inside = lift.new_zeros({1, lift.size(1)});
    inside.narrow(1, first_column(maps.size()), std::ssize(maps)).fill_(1);
    return ops::linear(layer.weight(), lift.t(), {}, {.added = layer.bias().unsqueeze(1) * inside});
}

std::pair<Tensor, Tensor> Memory::level_part(const Tensor& folded, size_t level) const {
    return {folded.narrow(1, first_column(level), maps[level].size(3)),
            folded.select(1, first_column(maps.size()) + static_cast<int64_t>(level))};
}

} // namespace fvrt
