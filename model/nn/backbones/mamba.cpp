#include "model/nn/backbones/backbone.h"
#include "model/nn/blocks.h"

namespace fvrt {
namespace {

class Mamba : public Backbone {
public:
    explicit Mamba(const BackboneConfig& config) : m_stem(add<Stem>("stem", config.widths[1])) {
        std::vector<int64_t> widths = config.widths;
        widths.back() = config.last_stage_width;
        const bool slim = config.kind == BackboneConfig::Kind::SlimMamba;
        for (size_t level = 1; level < widths.size(); ++level) {
            const std::string name = 'p' + std::to_string(level + 1);
            std::vector<LayerPtr>& stage = m_stages.emplace_back();
            if (level > 1)
                append<Merge>(stage, name, widths[level - 1], widths[level]);
            for (int64_t i = 0; i < config.blocks[level - 1]; ++i)
                append<Odss>(stage, name,
                             OdssShape{widths[level], widths[level], Bias::With, slim});
        }
        m_stages.back().push_back(add<Sppf>("sppf", widths.back(), config.widths.back()));
    }

    Tensors forward(const Tensor& images, Pass& pass) const override {
        const auto [p1, x] = m_stem->forward(images, pass);
        return through_stages({p1}, x, pass);
    }

private:
    std::shared_ptr<Stem> m_stem;
};

} // namespace

std::shared_ptr<Backbone> mamba_backbone(const BackboneConfig& config) {
    return std::make_shared<Mamba>(config);
}

} // namespace fvrt
