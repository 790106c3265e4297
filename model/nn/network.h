#pragma once

#include "dataset/core/predict_protocol.h"
#include "model/nn/blocks.h"
#include "model/nn/decoder.h"

#include <map>

namespace fvrt {

using NamedTensors = std::map<std::string, Tensor>;

/// A module's parameters and buffers, detached but sharing their memory.
NamedTensors state_of(const torch::nn::Module& module);

/// The Mamba backbone, giving P1 to P5.
class Backbone : public Module {
public:
    explicit Backbone(const NetworkConfig& config);
    std::vector<Tensor> forward(const Tensor& images, Pass& pass) const;

private:
    std::shared_ptr<Stem> m_stem;
    std::vector<std::vector<LayerPtr>> m_stages;
};

/// The MDFF encoder: top-down with CARAFE, then bottom-up, over the coarsest backbone levels.
class Encoder : public Module {
public:
    explicit Encoder(const NetworkConfig& config);
    std::vector<Tensor> forward(const std::vector<Tensor>& backbone, Pass& pass) const;

private:
    std::vector<LayerPtr> m_upsample, m_top_down, m_downsample, m_bottom_up;
};

/// FVRT-DETR.
class Network : public Module {
public:
    explicit Network(ModelCard card);

    const ModelCard& card() const { return m_card; }
    const NetworkConfig& config() const { return m_config; }
    const Backbone& backbone() const { return *m_backbone; }
    const Decoder& decoder() const { return *m_decoder; }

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
};

} // namespace fvrt
