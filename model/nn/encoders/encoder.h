#pragma once

#include "model/nn/config.h"
#include "model/nn/layers.h"

namespace fvrt {

/// Fuses the backbone's coarsest maps, finest first, into as many for the decoder.
class Encoder : public Module {
public:
    virtual Tensors forward(Tensors levels, Pass& pass) const = 0;
};

// `inputs` are the widths of the maps that an encoder is given.

/// Top-down and then bottom-up over concatenated maps: MDFF, its slim form, and PA-FPN.
std::shared_ptr<Encoder> path_encoder(const EncoderConfig& config,
                                      const std::vector<int64_t>& inputs);
std::shared_ptr<Encoder> bi_fpn(const EncoderConfig& config, const std::vector<int64_t>& inputs);
std::shared_ptr<Encoder> hs_fpn(const EncoderConfig& config, const std::vector<int64_t>& inputs);
/// RT-DETR's: self-attention on P5, then convolutional paths.
std::shared_ptr<Encoder> hybrid_encoder(const EncoderConfig& config,
                                        const std::vector<int64_t>& inputs);

/// Doubles height and width by repeating pixels.
inline Tensor doubled(const Tensor& x) {
    return x.unsqueeze(2).unsqueeze(4).expand({-1, -1, 2, -1, 2, -1}).flatten(3, 4).flatten(1, 2);
}

} // namespace fvrt
