#include "model/nn/backbones/backbone.h"
#include "model/nn/backbones/parts.h"

namespace fvrt {
namespace {

class MobileNet : public Backbone {
public:
    MobileNet() : m_stem(convolution("stem", {3, 32, Bias::Without, 3, 2})) {
        m_stages = {{convolution("stage0_0", {32, 32, Bias::Without, 3, 2}),
                     convolution("stage0_1", {32, 32})},
                    {convolution("stage1_0", {32, 96, Bias::Without, 3, 2}),
                     convolution("stage1_1", {96, 64})}};
        add_stage(64, 96, {{5, 5, 3, 2}, {0, 3, 2}, {0, 3, 2}, {0, 3, 2}, {0, 3, 2}, {3, 0, 4}});
        add_stage(96, 128, {{3, 3, 6, 2}, {5, 5, 4}, {0, 5, 4}, {0, 5, 3}, {0, 3, 4}, {0, 3, 4}});
        m_stages.back().push_back(convolution("stage4_0", {128, 960}));
    }

    Tensors forward(const Tensor& images, Pass& pass) const override {
        const Tensor p1 = m_stem->forward(standardised(images, pass), pass);
        return through_stages({p1}, p1, pass);
    }

private:
    LayerPtr convolution(const char* name, const ConvShape& shape) {
        return add<ConvNorm>(name, shape, Activation::Relu, published_norm_eps);
    }

    void add_stage(int64_t in, int64_t out, const std::vector<InvertedShape>& shapes) {
        const std::string name = "stage" + std::to_string(m_stages.size());
        std::vector<LayerPtr>& stage = m_stages.emplace_back();
        for (const InvertedShape& shape : shapes)
            append<Inverted>(stage, name, stage.empty() ? in : out, out, shape);
    }

    LayerPtr m_stem;
};

} // namespace

std::shared_ptr<Backbone> mobilenet_backbone() {
    return std::make_shared<MobileNet>();
}

} // namespace fvrt
