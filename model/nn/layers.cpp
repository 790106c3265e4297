#include "model/nn/layers.h"

#include "model/ops/ops.h"

namespace fvrt {
namespace {

constexpr double batch_norm_eps = 1e-3;

Tensor affine(const Tensor& x, const Tensor& weight, const Tensor& bias, Pass& pass) {
    pass.multiply_adds += x.numel() * weight.size(0);
    return at::linear(x, weight, bias);
}

} // namespace

Tensor initial_weights(at::IntArrayRef shape, int64_t fan_in) {
    const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
    return at::empty(shape).uniform_(-bound, bound);
}

Conv::Conv(const ConvShape& shape) : m_shape(shape) {
    const int64_t fan_in = shape.in * shape.kernel * shape.kernel;
    m_weight = register_parameter(
        "weight", initial_weights({shape.out, shape.in, shape.kernel, shape.kernel}, fan_in));
    if (shape.bias == Bias::With)
        m_bias = register_parameter("bias", initial_weights({shape.out}, fan_in));
}

Tensor Conv::forward(const Tensor& x, Pass& pass) const {
    if (m_shape.kernel == 1)
        return affine(x, m_weight.flatten(1), m_bias, pass);
    const Tensor y =
        at::conv2d(x.permute({0, 3, 1, 2}), m_weight, m_bias, m_shape.stride, m_shape.kernel / 2);
    pass.multiply_adds += y.numel() * (m_weight.numel() / m_shape.out);
    return y.permute({0, 2, 3, 1});
}

std::pair<Tensor, Tensor> Conv::forward_halves(const Tensor& x, Pass& pass) const {
    const std::vector<Tensor> weights = m_weight.flatten(1).chunk(2);
    const std::vector<Tensor> biases = m_bias.defined() ? m_bias.chunk(2) : std::vector<Tensor>(2);
    return {affine(x, weights[0], biases[0], pass), affine(x, weights[1], biases[1], pass)};
}

Linear::Linear(int64_t in, int64_t out)
    : m_weight(register_parameter("weight", initial_weights({out, in}, in))),
      m_bias(register_parameter("bias", initial_weights({out}, in))) {}

Tensor Linear::forward(const Tensor& x, Pass& pass) const {
    return affine(x, m_weight, m_bias, pass);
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

Depthwise::Depthwise(int64_t channels)
    : m_weight(register_parameter("weight", initial_weights({channels, 1, 3, 3}, 9))),
      m_bias(register_parameter("bias", initial_weights({channels}, 9))) {}

Tensor Depthwise::forward(const Tensor& x, Pass& pass) const {
    pass.multiply_adds += x.numel() * 9;
    return ops::depthwise(x, m_weight, m_bias);
}

Tensor Depthwise::forward_residual(const Tensor& x, Pass& pass) const {
    pass.multiply_adds += x.numel() * 9;
    const Tensor identity = at::constant_pad_nd(m_weight.new_ones({1, 1}), {1, 1, 1, 1});
    return ops::depthwise(x, m_weight + identity, m_bias);
}

BatchNorm::BatchNorm(int64_t channels, Activation activation)
    : m_activation(activation), m_weight(register_parameter("weight", at::ones({channels}))),
      m_bias(register_parameter("bias", at::zeros({channels}))),
      m_mean(register_buffer("running_mean", at::zeros({channels}))),
      m_variance(register_buffer("running_var", at::ones({channels}))) {}

Tensor BatchNorm::forward(const Tensor& x, Pass& pass) const {
    const bool silu = m_activation == Activation::Silu;
    if (!pass.training)
        return ops::batch_norm(x, m_mean, m_variance, m_weight, m_bias, batch_norm_eps, silu,
                               false);
    const Tensor moments = ops::channel_moments(x);
    pass.norm_updates.push_back({m_mean, m_variance, moments, x.numel() / x.size(-1)});
    return ops::batch_norm(x, moments[0], moments[1], m_weight, m_bias, batch_norm_eps, silu, true);
}

LayerNorm::LayerNorm(int64_t channels, double eps)
    : m_eps(eps), m_weight(register_parameter("weight", at::ones({channels}))),
      m_bias(register_parameter("bias", at::zeros({channels}))) {}

Tensor LayerNorm::forward(const Tensor& x, Pass& /*pass*/) const {
    return at::layer_norm(x, m_weight.sizes(), m_weight, m_bias, m_eps);
}

ConvNorm::ConvNorm(const ConvShape& shape, Activation activation)
    : m_conv(add<Conv>("conv", shape)), m_norm(add<BatchNorm>("bn", shape.out, activation)) {}

Tensor ConvNorm::forward(const Tensor& x, Pass& pass) const {
    return m_norm->forward(m_conv->forward(x, pass), pass);
}

Mlp::Mlp(const std::vector<int64_t>& widths) {
    for (size_t i = 1; i < widths.size(); ++i)
        append<Linear>(m_layers, "layer", widths[i - 1], widths[i]);
}

Tensor Mlp::forward(const Tensor& x, Pass& pass) const {
    Tensor y = m_layers.front()->forward(x, pass);
    for (size_t i = 1; i < m_layers.size(); ++i)
        y = m_layers[i]->forward(y.relu(), pass);
    return y;
}

} // namespace fvrt
