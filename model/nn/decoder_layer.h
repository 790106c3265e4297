#pragma once

#include "model/nn/attention.h"
#include "model/nn/memory.h"

namespace fvrt {

/// Self-attention, deformable cross-attention and a feed-forward part, each followed by a norm.
class DecoderLayer : public SelfAttending {
public:
    DecoderLayer(const DecoderConfig& config, int64_t levels);

    /// queries, position [B, Q, width]; boxes [B, Q, 4]. In `mask`, true means "may attend".
    Tensor forward(const Tensor& queries, const Tensor& position, const Tensor& boxes,
                   const Memory& memory, const std::optional<Tensor>& mask, Pass& pass) const;

private:
    Tensor attend_to_memory(const Tensor& x, const Tensor& boxes, const Memory& memory,
                            Pass& pass) const;

    DecoderConfig m_config;
    LayerPtr m_offsets, m_weights;
    std::shared_ptr<Linear> m_memory_value;
    LayerPtr m_cross_out, m_cross_norm;
    LayerPtr m_feed_forward, m_final_norm;
};

} // namespace fvrt
