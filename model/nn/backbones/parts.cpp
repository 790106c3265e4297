#include "model/nn/backbones/parts.h"

#include "model/device/transfer.h"

namespace fvrt {

Tensor standardised(const Tensor& images, Pass& pass) {
    static constexpr std::array mean{0.485F, 0.456F, 0.406F};
    const Tensors rgb = pass.derived(&mean, [&] {
        const Tensor scale = at::tensor({0.229F, 0.224F, 0.225F}).reciprocal();
        const Tensor shift = -at::tensor(at::ArrayRef<float>(mean)) * scale;
        return upload(at::stack({scale, shift}), images.device()).to(images.scalar_type()).unbind();
    });
    const int64_t width = images.size(2); // whole rows keep this vectorised
    return at::addcmul(rgb[1].repeat(width), images.flatten(2), rgb[0].repeat(width))
        .view_as(images);
}

Inverted::Inverted(int64_t in, int64_t out, const InvertedShape& shape)
    : m_residual(shape.stride == 1) {
    const auto layer = [&](const char* name, const ConvShape& conv, Activation activation) {
        m_layers.push_back(add<ConvNorm>(name, conv, activation, published_norm_eps));
    };
    const int64_t wide = in * shape.expansion;
    if (shape.first_kernel > 0)
        layer("dw_start", {in, in, Bias::Without, shape.first_kernel, 1, true}, Activation::None);
    layer("pw_exp", {in, wide}, Activation::Relu);
    if (shape.middle_kernel > 0)
        layer("dw_mid", {wide, wide, Bias::Without, shape.middle_kernel, shape.stride, true},
              Activation::Relu);
    layer("pw_proj", {wide, out}, Activation::None);
}

Tensor Inverted::forward(const Tensor& x, Pass& pass) const {
    return chained(m_layers, x, pass, {.added = m_residual ? x : Tensor()}).value();
}

} // namespace fvrt
