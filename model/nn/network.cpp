#include "model/nn/network.h"

namespace fvrt {

NamedTensors state_of(const torch::nn::Module& module) {
    NamedTensors state;
    for (const auto& tensors : {module.named_parameters(), module.named_buffers()})
        for (const auto& item : tensors)
            state[item.key()] = item.value().detach();
    return state;
}

Backbone::Backbone(const NetworkConfig& config)
    : m_stem(add<Stem>("stem", config.backbone_widths[1])) {
    const std::vector<int64_t>& widths = config.backbone_widths;
    for (size_t level = 1; level < widths.size(); ++level) {
        const std::string name = 'p' + std::to_string(level + 1);
        std::vector<LayerPtr>& stage = m_stages.emplace_back();
        if (level > 1)
            append<Merge>(stage, name, widths[level - 1], widths[level]);
        for (int64_t i = 0; i < config.blocks[level - 1]; ++i)
            append<Odss>(stage, name,
                         OdssShape{widths[level], widths[level], Bias::With, config.slim});
    }
    m_stages.back().push_back(add<Sppf>("sppf", widths.back(), config.sppf_width));
}

std::vector<Tensor> Backbone::forward(const Tensor& images, Pass& pass) const {
    auto [p1, x] = m_stem->forward(images, pass);
    std::vector<Tensor> levels{p1};
    for (const std::vector<LayerPtr>& stage : m_stages) {
        for (const LayerPtr& layer : stage)
            x = layer->forward(x, pass);
        levels.push_back(x);
    }
    return levels;
}

Encoder::Encoder(const NetworkConfig& config) {
    const std::vector<int64_t>& widths = config.encoder_widths;
    const size_t top = widths.size() - 1;
    const size_t skipped = config.backbone_widths.size() - widths.size();
    const auto add_node = [&](std::vector<LayerPtr>& path, const char* name, int64_t in,
                              int64_t width) {
        if (config.slim)
            append<ConvNode>(path, name, in, width);
        else
            append<Odss>(path, name, OdssShape{in, width, Bias::Without});
    };
    // The top-down path starts from the backbone's P5.
    const auto top_down_width = [&](size_t level) {
        return level == top ? config.sppf_width : widths[level];
    };
    for (size_t level = top; level-- > 0;) {
        const int64_t above = top_down_width(level + 1);
        append<Carafe>(m_upsample, "upsample", above, config.slim ? 16 : 64);
        add_node(m_top_down, "top_down", above + config.backbone_widths[skipped + level],
                 widths[level]);
    }
    for (size_t level = 1; level <= top; ++level) {
        const int64_t below = widths[level - 1];
        append<ConvNorm>(m_downsample, "downsample", ConvShape{below, below, Bias::Without, 3, 2});
        add_node(m_bottom_up, "bottom_up", below + top_down_width(level), widths[level]);
    }
}

std::vector<Tensor> Encoder::forward(const std::vector<Tensor>& backbone, Pass& pass) const {
    const size_t top = m_top_down.size();
    std::vector<Tensor> levels(backbone.end() - std::ssize(m_top_down) - 1, backbone.end());
    for (size_t i = 0; i < top; ++i) {
        const Tensor above = m_upsample[i]->forward(levels[top - i], pass);
        Tensor& level = levels[top - i - 1];
        level = m_top_down[i]->forward(at::cat({above, level}, 3), pass);
    }
    for (size_t i = 0; i < top; ++i) {
        const Tensor below = m_downsample[i]->forward(levels[i], pass);
        levels[i + 1] = m_bottom_up[i]->forward(at::cat({below, levels[i + 1]}, 3), pass);
    }
    return levels;
}

Network::Network(ModelCard card)
    : m_card(std::move(card)), m_config(network_config(m_card.model)),
      m_backbone(add<Backbone>("backbone", m_config)), m_encoder(add<Encoder>("encoder", m_config)),
      m_decoder(add<Decoder>("decoder", m_config.decoder, m_config.encoder_widths,
                             std::ssize(m_card.classes), m_card.queries)) {}

DecoderOutput Network::forward(const Tensor& images, Pass& pass,
                               const DenoisingQueries* denoising) const {
    return m_decoder->forward(m_encoder->forward(m_backbone->forward(images, pass), pass), pass,
                              denoising);
}

} // namespace fvrt
