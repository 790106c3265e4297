#include "model/nn/backbones/backbone.h"
#include "model/nn/backbones/parts.h"
#include "model/nn/dino.h"

namespace fvrt {
namespace {

/// A few convolutions see the edges, and DINOv2's features, which join at P4, say what is there.
class Adapter : public Backbone {
public:
    explicit Adapter(const std::vector<int64_t>& widths)
        : m_features(
              add<ConvNorm>("features", ConvShape{Dino::width, widths[3]}, Activation::None)) {
        const auto halving = [&](int64_t in, int64_t out) {
            return ConvShape{in, out, Bias::Without, 3, 2};
        };
        m_stages.resize(widths.size());
        append<ConvNorm>(m_stages[0], "p1", halving(3, widths[0]));
        append<ConvNorm>(m_stages[1], "p2", halving(widths[0], widths[1]));
        append<ConvNorm>(m_stages[2], "p3", halving(widths[1], widths[2]));
        m_halve = add<ConvNorm>("halve", halving(widths[2], widths[3]), Activation::None);
        append<Inverted>(m_stages[4], "p5", widths[3], widths[4], InvertedShape{0, 3, 2, 2});
        for (const size_t level : {2, 3, 4})
            append<Inverted>(m_stages[level], 'p' + std::to_string(level + 1), widths[level],
                             widths[level], InvertedShape{3, 3, 2});
    }

    Tensors forward(const Tensor& images, Pass& pass) const override {
        Tensors levels;
        Tensor x = images;
        for (const std::vector<LayerPtr>& stage : m_stages) {
            if (levels.size() == 3)
                x = m_features->flow(pass.features, {.added = m_halve->forward(x, pass)}, pass)
                        .value();
            levels.push_back(x = chained(stage, x, pass).value());
        }
        return levels;
    }

private:
    LayerPtr m_features, m_halve;
};

} // namespace

std::shared_ptr<Backbone> dino_adapter(const BackboneConfig& config) {
    return std::make_shared<Adapter>(config.widths);
}

} // namespace fvrt
