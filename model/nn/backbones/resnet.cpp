#include "model/nn/backbones/backbone.h"

namespace fvrt {
namespace {

class Residual : public Layer {
public:
    Residual(int64_t in, int64_t out, int64_t stride, bool bottleneck, bool first)
        : m_stride(stride) {
        const auto layer = [&](int64_t from, int64_t to, int64_t kernel, int64_t step,
                               Activation activation) {
            append<ConvNorm>(m_layers, "layer", ConvShape{from, to, Bias::Without, kernel, step},
                             activation, published_norm_eps);
        };
        if (bottleneck) {
            layer(in, out / 4, 1, 1, Activation::Relu);
            layer(out / 4, out / 4, 3, stride, Activation::Relu);
            layer(out / 4, out, 1, 1, Activation::None);
        } else {
            layer(in, out, 3, stride, Activation::Relu);
            layer(out, out, 3, 1, Activation::None);
        }
        if (first)
            m_shortcut =
                add<ConvNorm>("shortcut", ConvShape{in, out}, Activation::None, published_norm_eps);
    }

    Tensor forward(const Tensor& x, Pass& pass) const override {
        Tensor kept = m_stride == 1 ? x : interleaved(at::avg_pool2d(planar(x), 2, 2, 0, true));
        if (m_shortcut)
            kept = m_shortcut->forward(kept, pass);
        return chained(m_layers, x, pass, {Activation::Relu, kept}).value();
    }

private:
    int64_t m_stride;
    std::vector<LayerPtr> m_layers;
    LayerPtr m_shortcut;
};

class ResNet : public Backbone {
public:
    explicit ResNet(const BackboneConfig& config) {
        const std::vector<int64_t>& widths = config.widths;
        const int64_t half = widths[0] / 2;
        for (const ConvShape& shape :
             {ConvShape{3, half, Bias::Without, 3, 2}, ConvShape{half, half, Bias::Without, 3},
              ConvShape{half, widths[0], Bias::Without, 3}})
            append<ConvNorm>(m_stem, "stem", shape, Activation::Relu, published_norm_eps);
        const bool bottleneck = config.kind == BackboneConfig::Kind::BottleneckResNet;
        for (size_t number = 0; number < config.blocks.size(); ++number) {
            std::vector<LayerPtr>& stage = m_stages.emplace_back();
            for (int64_t i = 0; i < config.blocks[number]; ++i)
                append<Residual>(stage, "stage" + std::to_string(number),
                                 widths[i == 0 ? number : number + 1], widths[number + 1],
                                 i == 0 && number > 0 ? 2 : 1, bottleneck, i == 0);
        }
    }

    Tensors forward(const Tensor& images, Pass& pass) const override {
        const Tensor p1 = chained(m_stem, images, pass).value();
        return through_stages({p1}, interleaved(at::max_pool2d(planar(p1), 3, 2, 1)), pass);
    }

private:
    std::vector<LayerPtr> m_stem;
};

} // namespace

std::shared_ptr<Backbone> resnet_backbone(const BackboneConfig& config) {
    return std::make_shared<ResNet>(config);
}

} // namespace fvrt
