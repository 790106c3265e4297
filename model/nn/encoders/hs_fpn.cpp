#include "model/nn/blocks.h"
#include "model/nn/encoders/encoder.h"

namespace fvrt {
namespace {

/// A weight from 0 to 1 for each channel, from its mean and its maximum over the map.
class ChannelAttention : public Layer {
public:
    explicit ChannelAttention(int64_t width)
        : m_mlp(add<Mlp>("mlp", std::vector{width, width / 4, width})) {}

    Tensor forward(const Tensor& x, Pass& pass) const override {
        return (m_mlp->forward(x.mean({1, 2}, true), pass) +
                m_mlp->forward(x.amax({1, 2}, true), pass))
            .sigmoid();
    }

private:
    LayerPtr m_mlp;
};

/// A 3x3 transposed convolution of stride 2.
class Enlarge : public Layer {
public:
    explicit Enlarge(int64_t width)
        : m_weight(register_parameter("weight", initial_weights({width, width, 3, 3}, 9 * width))) {
    }

    Tensor forward(const Tensor& x, Pass& pass) const override {
        pass.multiply_adds += x.numel() / x.size(3) * m_weight.numel();
        return interleaved(
            at::conv_transpose2d(planar(x), m_weight.to(x.scalar_type()), {}, 2, 1, 1));
    }

private:
    Tensor m_weight;
};

/// The high-level screening FPN of MFDS-DETR: each coarser map weighs the channels of the finer.
class HsFpn : public Encoder {
public:
    HsFpn(const EncoderConfig& config, const std::vector<int64_t>& inputs) {
        const int64_t width = config.widths[0];
        for (const int64_t input : inputs) {
            append<ChannelAttention>(m_selections, "selection", input);
            append<Conv>(m_inputs, "projection", ConvShape{input, width, Bias::With});
        }
        for (size_t level = 0; level + 1 < inputs.size(); ++level) {
            append<Enlarge>(m_enlarge, "enlarge", width);
            append<ChannelAttention>(m_screens, "screen", width);
            append<Odss>(m_nodes, "node",
                         OdssShape{width, width, Bias::Without, false, config.scans});
        }
    }

    Tensors forward(Tensors levels, Pass& pass) const override {
        for (size_t i = 0; i < levels.size(); ++i)
            levels[i] =
                m_inputs[i]->forward(levels[i] * m_selections[i]->forward(levels[i], pass), pass);
        for (size_t i = m_nodes.size(); i-- > 0;) {
            const Tensor above = m_enlarge[i]->forward(levels[i + 1], pass);
            levels[i] = m_nodes[i]->forward(
                at::addcmul(above, levels[i], m_screens[i]->forward(above, pass)), pass);
        }
        return levels;
    }

private:
    std::vector<LayerPtr> m_selections, m_inputs, m_enlarge, m_screens, m_nodes;
};

} // namespace

std::shared_ptr<Encoder> hs_fpn(const EncoderConfig& config, const std::vector<int64_t>& inputs) {
    return std::make_shared<HsFpn>(config, inputs);
}

} // namespace fvrt
