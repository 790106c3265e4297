#include "model/nn/decoder_layer.h"

#include "model/ops/ops.h"

#include <numbers>

namespace fvrt {
namespace {

/// Each head starts looking along its own direction, its points one step further out each.
Tensor initial_offsets(int64_t heads, int64_t levels, int64_t points) {
    const Tensor angles =
        at::arange(heads, at::kFloat) * (2 * std::numbers::pi / static_cast<double>(heads));
    Tensor directions = at::stack({angles.cos(), angles.sin()}, 1);
    directions = directions / directions.abs().amax(1, true);
    const Tensor steps = at::arange(1, points + 1, at::kFloat).view({1, 1, points, 1});
    return (directions.view({heads, 1, 1, 2}) * steps).repeat({1, levels, 1, 1}).flatten();
}

} // namespace

DecoderLayer::DecoderLayer(const DecoderConfig& config, int64_t levels)
    : SelfAttending(config.width, config.heads), m_config(config) {
    const int64_t width = config.width;
    const auto constant = [&](const char* name, const Tensor& start) {
        auto layer = add<Linear>(name, width, start.numel());
        layer->init_constant(start);
        return layer;
    };
    m_offsets = constant("sampling_offsets", initial_offsets(config.heads, levels, config.points));
    m_weights = constant("sampling_weights", at::zeros({config.heads * levels * config.points}));
    m_memory_value = add_projection("memory_value", width);
    m_cross_out = add_projection("cross_out", width);
    m_cross_norm = add<LayerNorm>("cross_norm", width);
    m_feed_forward = add<Mlp>("feed_forward", std::vector{width, config.hidden, width});
    m_final_norm = add<LayerNorm>("final_norm", width);
}

Tensor DecoderLayer::forward(const Tensor& queries, const Tensor& position, const Tensor& boxes,
                             const Memory& memory, const std::optional<Tensor>& mask,
                             Pass& pass) const {
    Tensor x = attend_to_self(queries, position, mask, pass);
    x = m_cross_norm->forward(x + attend_to_memory(x + position, boxes, memory, pass), pass);
    return m_final_norm->forward(m_feed_forward->flow(x, {.added = x}, pass).value(), pass);
}

Tensor DecoderLayer::attend_to_memory(const Tensor& x, const Tensor& boxes, const Memory& memory,
                                      Pass& pass) const {
    const int64_t heads = m_config.heads;
    const Tensor offsets = m_offsets->forward(x, pass).to(at::kFloat);
    // Repeated along the whole row, since broadcasting over pairs defeats vectorisation.
    const auto per_point = [&](int64_t first) {
        return boxes.narrow(2, first, 2).repeat({1, 1, offsets.size(2) / 2});
    };
    const Tensor locations = at::addcmul(per_point(0), offsets, per_point(2),
                                         0.5 / static_cast<double>(m_config.points));
    const Tensor weights =
        m_weights->forward(x, pass).unflatten(2, {heads, -1}).softmax(3, at::kFloat);
    // Sampling is linear, so each head samples the narrow maps and projects the sums.
    const Tensor sums =
        ops::deformable_sample(locations.unflatten(2, {heads, -1, 2}), weights, memory.maps);
    const Tensor projection = pass.derived(&m_memory_value, [&] {
        const Tensor folded = memory.through(*m_memory_value).to(x.scalar_type());
        return Tensors{folded.unflatten(0, {heads, -1})};
    })[0];
    pass.multiply_adds += memory.token_count() * m_memory_value->weight().numel();
    const Tensor values = ops::linear_by_group(sums.flatten(1, 2), projection).view_as(x);
    return m_cross_out->forward(values, pass);
}

} // namespace fvrt
