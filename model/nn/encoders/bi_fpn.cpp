#include "model/nn/blocks.h"
#include "model/nn/encoders/encoder.h"

namespace fvrt {
namespace {

/// An ODSS block on a weighted mean of maps, with learnt weights that cannot be negative.
class Fusion : public Module {
public:
    Fusion(int64_t maps, const EncoderConfig& config)
        : m_shares(register_parameter("shares", at::ones({maps}))),
          m_node(add<Odss>("node", OdssShape{config.widths[0], config.widths[0], Bias::Without,
                                             false, config.scans})) {}

    Tensor forward(const Tensors& maps, Pass& pass) const {
        const Tensors shares = pass.derived(this, [&] {
            const Tensor positive = m_shares.relu();
            return (positive / (positive.sum() + 1e-4)).to(maps[0].scalar_type()).unbind();
        });
        Tensor mean = maps[0] * shares[0];
        for (size_t i = 1; i < maps.size(); ++i)
            mean = at::addcmul(mean, maps[i], shares[i]);
        return m_node->forward(mean, pass);
    }

private:
    Tensor m_shares;
    LayerPtr m_node;
};

/// One layer of EfficientDet's BiFPN over P3 to P5.
class BiFpn : public Encoder {
public:
    BiFpn(const EncoderConfig& config, const std::vector<int64_t>& inputs) {
        const int64_t width = config.widths[0];
        for (const int64_t input : inputs)
            append<ConvNorm>(m_inputs, "projection", ConvShape{input, width});
        for (const int64_t maps : {2, 2, 3, 2})
            append<Fusion>(m_fusions, "fusion", maps, config);
        for (int i = 0; i < 2; ++i)
            append<ConvNorm>(m_downsample, "halving", ConvShape{width, width, Bias::Without, 3, 2});
    }

    Tensors forward(Tensors levels, Pass& pass) const override {
        for (size_t i = 0; i < levels.size(); ++i)
            levels[i] = m_inputs[i]->forward(levels[i], pass);
        const Tensor middle = m_fusions[0]->forward({levels[1], doubled(levels[2])}, pass);
        const Tensor p3 = m_fusions[1]->forward({levels[0], doubled(middle)}, pass);
        const Tensor p4 =
            m_fusions[2]->forward({levels[1], middle, m_downsample[0]->forward(p3, pass)}, pass);
        return {p3, p4,
                m_fusions[3]->forward({levels[2], m_downsample[1]->forward(p4, pass)}, pass)};
    }

private:
    std::vector<LayerPtr> m_inputs, m_downsample;
    std::vector<std::shared_ptr<Fusion>> m_fusions;
};

} // namespace

std::shared_ptr<Encoder> bi_fpn(const EncoderConfig& config, const std::vector<int64_t>& inputs) {
    return std::make_shared<BiFpn>(config, inputs);
}

} // namespace fvrt
