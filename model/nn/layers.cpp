#include "model/nn/layers.h"

#include "model/ops/ops.h"
#include "model/ops/streamed.h"

namespace fvrt {

Tensor padded(const Tensor& tensor, int64_t dim, int64_t size) {
    if (tensor.size(dim) == size)
        return tensor;
    std::vector<int64_t> padding(2 * (tensor.dim() - dim), 0);
    padding.back() = size - tensor.size(dim);
    return at::constant_pad_nd(tensor, padding);
}

Tensor initial_weights(at::IntArrayRef shape, int64_t fan_in) {
    const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
    return at::empty(shape).uniform_(-bound, bound);
}

Map Layer::flow(const Map& x, const Finish& finish, Pass& pass) const {
    return ops::finished(forward(x.value(), pass), finish);
}

Map Layer::flow_joined(const Maps& maps, Pass& pass) const {
    return flow(ops::joined(maps), {}, pass);
}

Map chained(const std::vector<LayerPtr>& layers, Map x, Pass& pass, const Finish& finish) {
    for (const LayerPtr& layer : layers)
        x = layer->flow(x, layer == layers.back() ? finish : Finish(), pass);
    return x;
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

Map Depthwise::convolve(const Map& x, const Map& gate, Pass& pass,
                        const std::function<Tensors(const Tensor&, const Tensor&)>& adjust) const {
    pass.multiply_adds += x.pixels() * m_weight.numel();
    const Tensors ready = pass.derived(&m_weight, [&] {
        const Tensors own = adjust(m_weight.flatten(1).t(), m_bias);
        return Tensors{padded(own[0], 1, x.channels()).contiguous(),
                       padded(own[1], 0, x.channels())};
    });
    return ops::streamed::depthwise(x, ready[0], ready[1], m_activation, gate);
}

Map Depthwise::flow(const Map& x, const Finish& finish, Pass& pass) const {
    const auto unchanged = [](const Tensor& taps, const Tensor& bias) {
        return Tensors{taps, bias};
    };
    return ops::finished(convolve(x, {}, pass, unchanged), finish);
}

Map Depthwise::flow_gated(const Map& x, const Map& gate, Pass& pass) const {
    return convolve(x, gate, pass, [](const Tensor& taps, const Tensor& bias) {
        return Tensors{taps + at::constant_pad_nd(taps.new_ones({1, 1}), {0, 0, 4, 4}), bias};
    });
}

Map Depthwise::flow_normalised(const Map& x, const BatchNorm& norm, Pass& pass) const {
    if (pass.batch_statistics())
        return norm.flow(flow(x, {}, pass), {}, pass);
    return convolve(x, {}, pass, [&](const Tensor& taps, const Tensor& bias) {
        const Tensors folded = norm.affine();
        return Tensors{taps * folded[0], bias * folded[0] + folded[1]};
    });
}

LayerNorm::LayerNorm(int64_t channels, double eps)
    : m_eps(eps), m_weight(register_parameter("weight", at::ones({channels}))),
      m_bias(register_parameter("bias", at::zeros({channels}))) {}

Map LayerNorm::flow(const Map& x, const Finish& finish, Pass& /*pass*/) const {
    return ops::finished(flow_gated(x, {}), finish);
}

Map LayerNorm::flow_gated(const Map& x, const Map& gate) const {
    return ops::streamed::layer_norm(x, m_weight, m_bias, m_eps, gate);
}

} // namespace fvrt
