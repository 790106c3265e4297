#include "model/nn/network.h"

namespace fvrt {
namespace {

template <typename T>
std::vector<T> coarsest(const std::vector<T>& levels, size_t count) {
    return {levels.end() - static_cast<std::ptrdiff_t>(count), levels.end()};
}

std::shared_ptr<Backbone> make_backbone(const BackboneConfig& config) {
    using enum BackboneConfig::Kind;
    if (config.kind == MobileNet)
        return mobilenet_backbone();
    return config.kind == Mamba || config.kind == SlimMamba ? mamba_backbone(config)
                                                            : resnet_backbone(config);
}

std::shared_ptr<Encoder> make_encoder(const NetworkConfig& config) {
    using enum EncoderConfig::Kind;
    const EncoderConfig::Kind kind = config.encoder.kind;
    const auto make = kind == Hybrid  ? hybrid_encoder
                      : kind == BiFpn ? bi_fpn
                      : kind == HsFpn ? hs_fpn
                                      : path_encoder;
    return make(config.encoder, coarsest(config.backbone.widths, config.encoder.widths.size()));
}

} // namespace

NamedTensors state_of(const torch::nn::Module& module) {
    NamedTensors state;
    for (const auto& tensors : {module.named_parameters(), module.named_buffers()})
        for (const auto& item : tensors)
            state[item.key()] = item.value().detach();
    return state;
}

Network::Network(ModelCard card)
    : m_card(std::move(card)), m_config(network_config(m_card.model)),
      m_backbone(register_module("backbone", make_backbone(m_config.backbone))),
      m_encoder(register_module("encoder", make_encoder(m_config))),
      m_decoder(add<Decoder>("decoder", m_config.decoder, m_config.encoder.widths,
                             std::ssize(m_card.classes), m_card.queries)) {}

DecoderOutput Network::forward(const Tensor& images, Pass& pass,
                               const DenoisingQueries* denoising) const {
    Tensors levels = coarsest(m_backbone->forward(images, pass), m_config.encoder.widths.size());
    return m_decoder->forward(m_encoder->forward(std::move(levels), pass), pass, denoising);
}

} // namespace fvrt
