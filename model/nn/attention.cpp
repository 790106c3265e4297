#include "model/nn/attention.h"

namespace fvrt {

SelfAttending::SelfAttending(int64_t width, int64_t heads)
    : m_heads(heads), m_query(add_projection("query", width)), m_key(add_projection("key", width)),
      m_value(add_projection("value", width)), m_out(add_projection("self_out", width)),
      m_norm(add<LayerNorm>("self_norm", width)) {}

std::shared_ptr<Linear> SelfAttending::add_projection(const char* name, int64_t width) {
    auto layer = add<Linear>(name, width, width);
    layer->init_xavier();
    return layer;
}

Tensor SelfAttending::attend_to_self(const Tensor& x, const Tensor& position,
                                     const std::optional<Tensor>& mask, Pass& pass) const {
    const auto by_head = [&](const LayerPtr& projection, const Tensor& input) {
        return projection->forward(input, pass).unflatten(2, {m_heads, -1}).transpose(1, 2);
    };
    const Tensor placed = x + position;
    const Tensor attended = at::scaled_dot_product_attention(
        by_head(m_query, placed), by_head(m_key, placed), by_head(m_value, x), mask);
    return m_norm->forward(
        m_out->flow(attended.transpose(1, 2).flatten(2), {.added = x}, pass).value(), pass);
}

} // namespace fvrt
