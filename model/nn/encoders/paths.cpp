#include "model/nn/blocks.h"
#include "model/nn/encoders/encoder.h"

namespace fvrt {
namespace {

class PathEncoder : public Encoder {
public:
    PathEncoder(const EncoderConfig& config, std::vector<int64_t> inputs) {
        const std::vector<int64_t>& widths = config.widths;
        const size_t top = widths.size() - 1;
        const bool slim = config.kind == EncoderConfig::Kind::Slim;
        const auto add_node = [&](std::vector<LayerPtr>& path, const char* name, int64_t in,
                                  int64_t width) {
            if (slim)
                append<ConvNode>(path, name, in, width);
            else
                append<Odss>(path, name, OdssShape{in, width, Bias::Without, false, config.scans});
        };
        if (slim && inputs[top] != widths[top])
            m_narrow = add<ConvNorm>(
                "narrow", ConvShape{std::exchange(inputs[top], widths[top]), widths[top]});
        // The top-down path starts from the backbone's P5.
        const auto top_down_width = [&](size_t level) {
            return level == top ? inputs[top] : widths[level];
        };
        for (size_t level = top; level-- > 0;) {
            const int64_t above = top_down_width(level + 1);
            if (config.kind != EncoderConfig::Kind::PaFpn)
                append<Carafe>(m_upsample, "upsample", above, slim ? 16 : 64);
            add_node(m_top_down, "top_down", above + inputs[level], widths[level]);
        }
        for (size_t level = 1; level <= top; ++level) {
            const int64_t below = widths[level - 1];
            append<ConvNorm>(m_downsample, "downsample",
                             ConvShape{below, below, Bias::Without, 3, 2});
            add_node(m_bottom_up, "bottom_up", below + top_down_width(level), widths[level]);
        }
    }

    Tensors forward(Tensors levels, Pass& pass) const override {
        const size_t top = m_top_down.size();
        if (m_narrow)
            levels[top] = m_narrow->forward(levels[top], pass);
        for (size_t i = 0; i < top; ++i) {
            const Tensor above = m_upsample.empty() ? doubled(levels[top - i])
                                                    : m_upsample[i]->forward(levels[top - i], pass);
            Tensor& level = levels[top - i - 1];
            level = m_top_down[i]->flow_joined({above, level}, pass).value();
        }
        for (size_t i = 0; i < top; ++i) {
            const Tensor below = m_downsample[i]->forward(levels[i], pass);
            levels[i + 1] = m_bottom_up[i]->flow_joined({below, levels[i + 1]}, pass).value();
        }
        return levels;
    }

private:
    LayerPtr m_narrow;
    std::vector<LayerPtr> m_upsample, m_top_down, m_downsample, m_bottom_up;
};

} // namespace

std::shared_ptr<Encoder> path_encoder(const EncoderConfig& config,
                                      const std::vector<int64_t>& inputs) {
    return std::make_shared<PathEncoder>(config, inputs);
}

} // namespace fvrt
