#pragma once

#include "model/nn/layers.h"

namespace fvrt {

/// The encoder's maps as the decoder reads them. The plain graph lifts each of up to 136,400
/// tokens to the decoder's width. Here they stay narrow, and the lift is a matrix to fold into
/// whichever linear layer follows.
struct Memory {
    Memory(Tensors levels, const std::vector<std::shared_ptr<ConvNorm>>& inputs, Pass& pass);

    Tensors maps;
    Tensor lift; ///< [width, columns], applied to a row of ops::deformable_sample()

    at::ScalarType type() const { return maps.front().scalar_type(); }
    /// Of the whole batch.
    int64_t token_count() const;
    /// The lift followed by `layer`, whose bias counts only for weight that fell inside a map.
    Tensor through(const Linear& layer) const;
    /// The matrix and the shift that a `folded` lift applies to one level's tokens.
    std::pair<Tensor, Tensor> level_part(const Tensor& folded, size_t level) const;

private:
    int64_t first_column(size_t level) const;
};

} // namespace fvrt
