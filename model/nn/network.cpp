#include "model/nn/network.h"

#include "model/device/compute.h"

namespace fvrt {
namespace {

template <typename T>
std::vector<T> coarsest(const std::vector<T>& levels, size_t count) {
    return {levels.end() - static_cast<std::ptrdiff_t>(count), levels.end()};
}

std::shared_ptr<Backbone> make_backbone(const BackboneConfig& config) {
    using enum BackboneConfig::Kind;
    if (config.kind == DinoAdapter)
        return dino_adapter(config);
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

NamedTensors dino_state(const Dino& dino) {
    NamedTensors state;
    for (const auto& [name, tensor] : state_of(dino))
        state["dino." + name] = tensor;
    return state;
}

Network::Network(ModelCard card, std::shared_ptr<Dino> dino)
    : m_card(std::move(card)), m_config(network_config(m_card.model)),
      m_backbone(register_module("backbone", make_backbone(m_config.backbone))),
      m_encoder(register_module("encoder", make_encoder(m_config))),
      m_decoder(add<Decoder>("decoder", m_config.decoder, m_config.encoder.widths,
                             std::ssize(m_card.classes), m_card.queries)),
      m_dino(std::move(dino)) {
    if (!m_dino && m_config.backbone.kind == BackboneConfig::Kind::DinoAdapter)
        m_dino = std::make_shared<Dino>();
}

NamedTensors Network::weights() const {
    NamedTensors state = state_of(*this);
    if (m_dino)
        state.merge(dino_state(*m_dino));
    return state;
}

Tensor Network::move_to(at::Device device) const {
    if (m_dino && m_dino->parameters().front().device() != device)
        move_into_one_tensor(*m_dino, device);
    return move_into_one_tensor(*this, device);
}

DecoderOutput Network::forward(const Tensor& images, Pass& pass,
                               const DenoisingQueries* denoising) const {
    if (m_dino && !pass.features.defined())
        pass.features = m_dino->forward(images, pass);
    Tensors levels = coarsest(m_backbone->forward(images, pass), m_config.encoder.widths.size());
    pass.features.reset(); // they belong to these images alone
    levels = m_encoder->forward(std::move(levels), pass);
    pass.products = at::kFloat; // the decoder's are few, and make the boxes and scores
    return m_decoder->forward(levels, pass, denoising);
}

} // namespace fvrt
