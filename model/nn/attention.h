#pragma once

#include "model/nn/layers.h"

namespace fvrt {

/// The first part of a transformer layer.
class SelfAttending : public Module {
protected:
    SelfAttending(int64_t width, int64_t heads);

    /// norm(x + attention), for x [B, N, width]. `position` is added to queries and keys only.
    /// In `mask`, true means "may attend".
    Tensor attend_to_self(const Tensor& x, const Tensor& position,
                          const std::optional<Tensor>& mask, Pass& pass) const;
    /// Adds a square linear layer with Xavier's initial values.
    std::shared_ptr<Linear> add_projection(const char* name, int64_t width);

private:
    int64_t m_heads;
    LayerPtr m_query, m_key, m_value, m_out, m_norm;
};

} // namespace fvrt
