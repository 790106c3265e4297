#pragma once

#include "dataset/core/predict_protocol.h"
#include "model/nn/backbones/backbone.h"
#include "model/nn/decoder.h"
#include "model/nn/dino.h"
#include "model/nn/encoders/encoder.h"

#include <map>

namespace fvrt {

using NamedTensors = std::map<std::string, Tensor>;

/// A module's parameters and buffers, detached but sharing their memory.
NamedTensors state_of(const torch::nn::Module& module);

/// A backbone, an encoder and RT-DETR's decoder. Its parameters are those that it learns, which
/// DINOv2's are not.
class Network : public Module {
public:
    /// A model that builds on DINOv2 shares `dino`, if that is given.
    explicit Network(ModelCard card, std::shared_ptr<Dino> dino = {});

    const ModelCard& card() const { return m_card; }
    const NetworkConfig& config() const { return m_config; }
    const Backbone& backbone() const { return *m_backbone; }
    const Decoder& decoder() const { return *m_decoder; }

    /// Null unless the model builds on DINOv2.
    const std::shared_ptr<Dino>& dino() const { return m_dino; }

    /// All that a saved model holds, sharing its memory.
    NamedTensors weights() const;
    /// Returns the one tensor that then holds all that it learns.
    Tensor move_to(at::Device device) const;

    /// images [B, H, W, 3] hold RGB from 0 to 1; H and W are multiples of 32. Their type is the one
    /// that the network computes in.
    DecoderOutput forward(const Tensor& images, Pass& pass,
                          const DenoisingQueries* denoising = nullptr) const;

private:
    ModelCard m_card;
    NetworkConfig m_config;
    std::shared_ptr<Backbone> m_backbone;
    std::shared_ptr<Encoder> m_encoder;
    std::shared_ptr<Decoder> m_decoder;
    std::shared_ptr<Dino> m_dino;
};

/// DINOv2's weights, named as in a saved model.
NamedTensors dino_state(const Dino& dino);

} // namespace fvrt
