#include "model/device/transfer.h"
#include "model/nn/backbones/backbone.h"

namespace fvrt {
namespace {

/// A kernel size of 0 leaves that depthwise convolution out.
struct BlockShape {
    int64_t first_kernel = 0;
    int64_t middle_kernel = 0;
    int64_t expansion = 0;
    int64_t stride = 1;
};

/// The universal inverted bottleneck.
class Block : public Layer {
public:
    Block(int64_t in, int64_t out, const BlockShape& shape) : m_residual(shape.stride == 1) {
        const auto layer = [&](const char* name, const ConvShape& conv, Activation activation) {
            m_layers.push_back(add<ConvNorm>(name, conv, activation, published_norm_eps));
        };
        const int64_t wide = in * shape.expansion;
        if (shape.first_kernel > 0)
            layer("dw_start", {in, in, Bias::Without, shape.first_kernel, 1, true},
                  Activation::None);
        layer("pw_exp", {in, wide}, Activation::Relu);
        if (shape.middle_kernel > 0)
            layer("dw_mid", {wide, wide, Bias::Without, shape.middle_kernel, shape.stride, true},
                  Activation::Relu);
        layer("pw_proj", {wide, out}, Activation::None);
    }

    Tensor forward(const Tensor& x, Pass& pass) const override {
        const Tensor y = chained(m_layers, x, pass);
        return m_residual ? x + y : y;
    }

private:
    bool m_residual;
    std::vector<LayerPtr> m_layers;
};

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
        // Its weights expect ImageNet's mean and deviation. Whole rows keep this vectorised.
        const Tensors rgb = pass.derived(this, [&] {
            const Tensor scale = at::tensor({0.229F, 0.224F, 0.225F}).reciprocal();
            const Tensor shift = -at::tensor({0.485F, 0.456F, 0.406F}) * scale;
            return upload(at::stack({scale, shift}), images.device())
                .to(images.scalar_type())
                .unbind();
        });
        const int64_t width = images.size(2);
        const Tensor rows =
            at::addcmul(rgb[1].repeat(width), images.flatten(2), rgb[0].repeat(width));
        const Tensor p1 = m_stem->forward(rows.view_as(images), pass);
        return through_stages({p1}, p1, pass);
    }

private:
    LayerPtr convolution(const char* name, const ConvShape& shape) {
        return add<ConvNorm>(name, shape, Activation::Relu, published_norm_eps);
    }

    void add_stage(int64_t in, int64_t out, const std::vector<BlockShape>& shapes) {
        const std::string name = "stage" + std::to_string(m_stages.size());
        std::vector<LayerPtr>& stage = m_stages.emplace_back();
        for (const BlockShape& shape : shapes)
            append<Block>(stage, name, stage.empty() ? in : out, out, shape);
    }

    LayerPtr m_stem;
};

} // namespace

std::shared_ptr<Backbone> mobilenet_backbone() {
    return std::make_shared<MobileNet>();
}

} // namespace fvrt
