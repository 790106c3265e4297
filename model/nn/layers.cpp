#include "model/nn/layers.h"

#include "model/ops/ops.h"

namespace fvrt {
namespace {

/// Pads dimension `dim` with zeros up to `size`.
Tensor padded(const Tensor& tensor, int64_t dim, int64_t size) {
    if (tensor.size(dim) == size)
        return tensor;
    std::vector<int64_t> padding(2 * (tensor.dim() - dim), 0);
    padding.back() = size - tensor.size(dim);
    return at::constant_pad_nd(tensor, padding);
}

Tensor cast_like(const Tensor& tensor, const Tensor& x) {
    return tensor.defined() ? tensor.to(x.scalar_type()) : tensor;
}

/// `weight` is a matrix, or a 1x1 convolution's.
Tensor apply_matrix(const Tensor& x, const Tensor& weight, const Tensor& bias, Pass& pass) {
    pass.multiply_adds += x.numel() / x.size(-1) * weight.numel();
    const Tensors ready = pass.derived(&weight, [&] {
        return Tensors{cast_like(padded(weight.flatten(1), 1, x.size(-1)), x), cast_like(bias, x)};
    });
    return at::linear(x, ready[0], ready[1]);
}

} // namespace

Tensor initial_weights(at::IntArrayRef shape, int64_t fan_in) {
    const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
    return at::empty(shape).uniform_(-bound, bound);
}

Tensor chained(const std::vector<LayerPtr>& layers, Tensor x, Pass& pass) {
    for (const LayerPtr& layer : layers)
        x = layer->forward(x, pass);
    return x;
}

Conv::Conv(const ConvShape& shape) : m_shape(shape) {
    const int64_t in = shape.depthwise ? 1 : shape.in;
    const int64_t fan_in = in * shape.kernel * shape.kernel;
    m_weight = register_parameter(
        "weight", initial_weights({shape.out, in, shape.kernel, shape.kernel}, fan_in));
    if (shape.bias == Bias::With)
        m_bias = register_parameter("bias", initial_weights({shape.out}, fan_in));
}

Tensor Conv::forward(const Tensor& x, Pass& pass) const {
    if (m_shape.kernel == 1)
        return apply_matrix(x, m_weight, m_bias, pass);
    if (m_shape.depthwise && m_shape.kernel == 3 && m_shape.stride == 1) {
        pass.multiply_adds += x.numel() * 9;
        const Tensors own = pass.derived(&m_weight, [&] {
            return Tensors{m_weight.flatten(1).t().contiguous(),
                           m_bias.defined() ? m_bias : m_weight.new_zeros({m_shape.out})};
        });
        return ops::depthwise(x, own[0], own[1], Activation::None);
    }
    const Tensors ready = pass.derived(&m_weight, [&] {
        return Tensors{m_weight.to(x.scalar_type(), false, false, at::MemoryFormat::ChannelsLast),
                       cast_like(m_bias, x)};
    });
    const int64_t padding = m_shape.stride == m_shape.kernel ? 0 : m_shape.kernel / 2;
    const Tensor y = at::conv2d(planar(x), ready[0], ready[1], m_shape.stride, padding, 1,
                                m_shape.depthwise ? m_shape.in : 1);
    pass.multiply_adds += y.numel() * (m_weight.numel() / m_shape.out);
    return interleaved(y);
}

std::pair<Tensor, Tensor> Conv::forward_halves(const Tensor& x, Pass& pass) const {
    pass.multiply_adds += x.numel() * m_shape.out;
    const auto halves = [&](const Tensor& whole) {
        return cast_like(padded(whole.unflatten(0, {2, -1}), 1, kernels::aligned(m_shape.out / 2)),
                         x)
            .unbind();
    };
    const Tensors weights = pass.derived(&m_weight, [&] { return halves(m_weight.flatten(1)); });
    const Tensors biases =
        m_bias.defined() ? pass.derived(&m_bias, [&] { return halves(m_bias); }) : Tensors(2);
    return {at::linear(x, weights[0], biases[0]), at::linear(x, weights[1], biases[1])};
}

Linear::Linear(int64_t in, int64_t out)
    : m_weight(register_parameter("weight", initial_weights({out, in}, in))),
      m_bias(register_parameter("bias", initial_weights({out}, in))) {}

Tensor Linear::forward(const Tensor& x, Pass& pass) const {
    return apply_matrix(x, m_weight, m_bias, pass);
}

void Linear::init_xavier() {
    const double bound = std::sqrt(6.0 / static_cast<double>(m_weight.size(0) + m_weight.size(1)));
    m_weight.detach().uniform_(-bound, bound);
    init_bias(0);
}

void Linear::init_constant(const Tensor& bias) {
    m_weight.detach().zero_();
    m_bias.detach().copy_(bias);
}

void Linear::init_bias(double value) {
    m_bias.detach().fill_(value);
}

BatchNorm::BatchNorm(int64_t channels, Activation activation, double eps)
    : m_activation(activation), m_eps(eps),
      m_weight(register_parameter("weight", at::ones({channels}))),
      m_bias(register_parameter("bias", at::zeros({channels}))),
      m_mean(register_buffer("running_mean", at::zeros({channels}))),
      m_variance(register_buffer("running_var", at::ones({channels}))) {}

Tensor BatchNorm::forward(const Tensor& x, Pass& pass) const {
    const bool own = pass.batch_statistics();
    const Tensor moments = own ? ops::channel_moments(x) : pass.derived(&m_mean, [&] {
        return Tensors{at::stack({m_mean, m_variance})};
    })[0];
    if (own)
        pass.norm_updates.push_back({m_mean, m_variance, moments, x.numel() / x.size(-1)});
    return ops::batch_norm(x, m_weight, m_bias, moments, m_eps, m_activation, own);
}

Tensors BatchNorm::affine(const Tensor& mean, const Tensor& variance) const {
    const Tensor scale = m_weight * (variance + m_eps).rsqrt();
    return {scale, m_bias - mean * scale};
}

Tensors BatchNorm::affine() const {
    return affine(m_mean, m_variance);
}

Tensors BatchNorm::affine(const Tensor& moments, int64_t samples, Pass& pass) const {
    pass.norm_updates.push_back({m_mean, m_variance, moments.detach(), samples});
    return affine(moments[0], moments[1]);
}

Depthwise::Depthwise(int64_t channels, Activation activation)
    : m_activation(activation),
      m_weight(register_parameter("weight", initial_weights({channels, 1, 3, 3}, 9))),
      m_bias(register_parameter("bias", initial_weights({channels}, 9))) {}

Tensor
Depthwise::convolve(const Tensor& x, const Tensor& gate, Pass& pass,
                    const std::function<Tensors(const Tensor&, const Tensor&)>& adjust) const {
    pass.multiply_adds += x.numel() / x.size(3) * m_weight.numel();
    const Tensors ready = pass.derived(&m_weight, [&] {
        const Tensors own = adjust(m_weight.flatten(1).t(), m_bias);
        return Tensors{padded(own[0], 1, x.size(3)).contiguous(), padded(own[1], 0, x.size(3))};
    });
    return ops::depthwise(x, ready[0], ready[1], m_activation, gate);
}

Tensor Depthwise::forward(const Tensor& x, Pass& pass) const {
    return convolve(x, {}, pass, [](const Tensor& taps, const Tensor& bias) {
        return Tensors{taps, bias};
    });
}

Tensor Depthwise::forward_gated(const Tensor& x, const Tensor& gate, Pass& pass) const {
    return convolve(x, gate, pass, [](const Tensor& taps, const Tensor& bias) {
        return Tensors{taps + at::constant_pad_nd(taps.new_ones({1, 1}), {0, 0, 4, 4}), bias};
    });
}

Tensor Depthwise::forward_normalised(const Tensor& x, const BatchNorm& norm, Pass& pass) const {
    if (pass.batch_statistics())
        return norm.forward(forward(x, pass), pass);
    return convolve(x, {}, pass, [&](const Tensor& taps, const Tensor& bias) {
        const Tensors folded = norm.affine();
        return Tensors{taps * folded[0], bias * folded[0] + folded[1]};
    });
}

LayerNorm::LayerNorm(int64_t channels, double eps)
    : m_eps(eps), m_weight(register_parameter("weight", at::ones({channels}))),
      m_bias(register_parameter("bias", at::zeros({channels}))) {}

Tensor LayerNorm::forward(const Tensor& x, Pass& /*pass*/) const {
    return ops::layer_norm(x, m_weight, m_bias, m_eps);
}

Tensor LayerNorm::forward_gated(const Tensor& x, const Tensor& gate) const {
    return ops::layer_norm(x, m_weight, m_bias, m_eps, gate);
}

ConvNorm::ConvNorm(const ConvShape& shape, Activation activation, double eps)
    : m_conv(add<Conv>("conv", shape)), m_norm(add<BatchNorm>("bn", shape.out, activation, eps)) {}

Tensor ConvNorm::forward(const Tensor& x, Pass& pass) const {
    return m_norm->forward(m_conv->forward(x, pass), pass);
}

Tensors ConvNorm::affine(const Tensor& x, Pass& pass) const {
    const Tensor matrix = m_conv->weight().flatten(1);
    const auto scaled = [&](const Tensors& norm) {
        return Tensors{matrix * norm[0].unsqueeze(1), norm[1]};
    };
    pass.multiply_adds += x.numel() * matrix.size(0);
    if (!pass.batch_statistics())
        return pass.derived(this, [&] { return scaled(m_norm->affine()); });
    const Tensor rows = x.flatten(0, 2).to(at::kFloat);
    const Tensor mean = rows.mean(0);
    const Tensor centred = rows - mean;
    const Tensor covariance = centred.t().mm(centred) / rows.size(0);
    const Tensor variance = (matrix.mm(covariance) * matrix).sum(1).clamp_min(0);
    return scaled(m_norm->affine(at::stack({matrix.mv(mean), variance}), rows.size(0), pass));
}

Mlp::Mlp(const std::vector<int64_t>& widths) {
    for (size_t i = 1; i < widths.size(); ++i)
        append<Linear>(m_layers, "layer", widths[i - 1], widths[i]);
}

Tensor Mlp::hidden(const Tensor& x, Pass& pass) const {
    Tensor y = x;
    for (size_t i = 0; i + 1 < m_layers.size(); ++i)
        y = m_layers[i]->forward(y, pass).relu();
    return y;
}

Tensor Mlp::forward(const Tensor& x, Pass& pass) const {
    return m_layers.back()->forward(hidden(x, pass), pass);
}

Tensor Mlp::forward_precisely(const Tensor& x, Pass& pass) const {
    return m_layers.back()->forward(hidden(x, pass).to(at::kFloat), pass);
}

} // namespace fvrt
