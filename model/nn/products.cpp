// The layers that multiply by a matrix.
#include "model/nn/layers.h"

#include "model/ops/streamed.h"

namespace fvrt {
namespace {

Tensor cast_like(const Tensor& tensor, const Tensor& x) {
    return tensor.defined() ? tensor.to(x.scalar_type()) : tensor;
}

using FilterPtr = std::shared_ptr<const ops::Filter>;

} // namespace

Map product(const void* owner, const Weights& weights, const Maps& maps, const Finish& finish,
            Pass& pass) {
    if (pass.folds(maps.front())) {
        const auto prepare = [&]() -> FilterPtr {
            const Tensors own = weights();
            return std::make_shared<ops::Filter>(
                own[0], own[1], ops::Window(), pass.products,
                c10::fmap(maps, [](const Map& map) { return map.channels(); }));
        };
        return ops::streamed::filtered(pass.derived(owner, prepare), maps, finish);
    }
    const Tensor x = ops::joined(maps);
    const Tensors ready = pass.derived(owner, [&] {
        return c10::fmap(weights(), [&](const Tensor& own) { return cast_like(own, x); });
    });
    return ops::linear(x, ready[0], ready[1], finish);
}

Conv::Conv(const ConvShape& shape) : m_shape(shape) {
    const int64_t in = shape.depthwise ? 1 : shape.in;
    const int64_t fan_in = in * shape.kernel * shape.kernel;
    m_weight = register_parameter(
        "weight", initial_weights({shape.out, in, shape.kernel, shape.kernel}, fan_in));
    if (shape.bias == Bias::With)
        m_bias = register_parameter("bias", initial_weights({shape.out}, fan_in));
}

Map Conv::flow(const Map& x, const Finish& finish, Pass& pass) const {
    return flow_with([&] { return Tensors{m_weight, m_bias}; }, {x}, finish, pass);
}

Map Conv::flow_with(const Weights& weights, const Maps& maps, const Finish& finish,
                    Pass& pass) const {
    const auto matrix = [&] {
        const Tensors own = weights();
        const int64_t columns = maps.size() == 1 ? maps[0].channels() : m_shape.in;
        return Tensors{padded(own[0].flatten(1), 1, columns), own[1]};
    };
    Map y = m_shape.kernel == 1
                ? product(&m_weight, matrix, maps, finish, pass)
                : convolve(weights, maps.size() == 1 ? maps[0] : ops::joined(maps), finish, pass);
    pass.multiply_adds += y.pixels() * m_weight.numel();
    return y;
}

Map Conv::convolve(const Weights& weights, const Map& x, const Finish& finish, Pass& pass) const {
    const ops::Window window{m_shape.kernel, m_shape.stride,
                             m_shape.stride == m_shape.kernel ? 0 : m_shape.kernel / 2};
    if (m_shape.depthwise && window.side == 3 && window.stride == 1) {
        const Tensors taps = pass.derived(&m_weight, [&] {
            const Tensors own = weights();
            return Tensors{own[0].flatten(1).t().contiguous(),
                           own[1].defined() ? own[1] : m_weight.new_zeros({m_shape.out})};
        });
        return finish.added.defined()
                   ? ops::finished(ops::streamed::depthwise(x, taps[0], taps[1], Activation::None),
                                   finish)
                   : ops::streamed::depthwise(x, taps[0], taps[1], finish.activation);
    }
    if (!m_shape.depthwise && pass.folds(x)) {
        const auto prepare = [&]() -> FilterPtr {
            const Tensors own = weights();
            return std::make_shared<ops::Filter>(interleaved(own[0]).flatten(1), own[1], window,
                                                 pass.products);
        };
        return ops::streamed::filtered(pass.derived(&m_weight, prepare), {x}, finish);
    }
    const Tensor input = x.value();
    const Tensors ready = pass.derived(&m_weight, [&] {
        const Tensors own = weights();
        return Tensors{own[0].to(input.scalar_type(), false, false, at::MemoryFormat::ChannelsLast),
                       cast_like(own[1], input)};
    });
    return ops::finished(
        interleaved(at::conv2d(planar(input), ready[0], ready[1], window.stride, window.padding, 1,
                               m_shape.depthwise ? m_shape.in : 1)),
        finish);
}

Tensors Conv::folded(const BatchNorm& norm) const {
    const Tensors affine = norm.affine();
    return {m_weight * affine[0].view({-1, 1, 1, 1}),
            m_bias.defined() ? at::addcmul(affine[1], m_bias, affine[0]) : affine[1]};
}

Map Conv::flow_normalised(const Maps& maps, const BatchNorm& norm, const Finish& finish,
                          Pass& pass) const {
    if (!pass.folds(maps.front()))
        return norm.flow(forward(ops::joined(maps), pass), finish, pass);
    const auto weights = [&] { return folded(norm); };
    return norm.activation() == Activation::None
               ? flow_with(weights, maps, finish, pass)
               : ops::finished(flow_with(weights, maps, {norm.activation()}, pass), finish);
}

std::pair<Map, Map> Conv::flow_halves(const Map& x, int64_t multiple, Pass& pass) const {
    pass.multiply_adds += x.pixels() * m_weight.numel();
    const int64_t size = m_shape.out / 2;
    const auto half = [&](const Tensor& owner, int64_t first) {
        const auto part = [&](const Tensor& whole) {
            return whole.defined() ? padded(whole.narrow(0, first, size), 0,
                                            kernels::parts_of(size, multiple) * multiple)
                                   : whole;
        };
        const auto weights = [&] { return Tensors{part(m_weight.flatten(1)), part(m_bias)}; };
        return product(&owner, weights, {x}, {}, pass);
    };
    return {half(m_weight, 0), half(m_bias, size)};
}

Linear::Linear(int64_t in, int64_t out)
    : m_weight(register_parameter("weight", initial_weights({out, in}, in))),
      m_bias(register_parameter("bias", initial_weights({out}, in))) {}

Map Linear::flow(const Map& x, const Finish& finish, Pass& pass) const {
    pass.multiply_adds += x.pixels() * m_weight.numel();
    return product(
        &m_weight,
        [&] {
            return Tensors{m_weight, m_bias};
        },
        {x}, finish, pass);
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

ConvNorm::ConvNorm(const ConvShape& shape, Activation activation, double eps)
    : m_conv(add<Conv>("conv", shape)), m_norm(add<BatchNorm>("bn", shape.out, activation, eps)) {}

Map ConvNorm::flow(const Map& x, const Finish& finish, Pass& pass) const {
    return m_conv->flow_normalised({x}, *m_norm, finish, pass);
}

Map ConvNorm::flow_joined(const Maps& maps, Pass& pass) const {
    return m_conv->flow_normalised(maps, *m_norm, {}, pass);
}

Tensor ConvNorm::forward_beside(const ConvNorm& other, const Tensor& x, Activation activation,
                                Pass& pass) const {
    if (!pass.folds(x))
        return flow(x, {activation, other.forward(x, pass)}, pass).value();
    const auto merged = [&] {
        const Tensors wide = m_conv->folded(*m_norm);
        const Tensors narrow = other.m_conv->folded(*other.m_norm);
        return Tensors{wide[0] + at::constant_pad_nd(narrow[0], {1, 1, 1, 1}), wide[1] + narrow[1]};
    };
    return m_conv->flow_with(merged, {x}, {activation}, pass).value();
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
    const Tensor centred = rows - mean.detach(); // the covariance is level in the mean
    const Tensor covariance = ops::gram(centred) / rows.size(0);
    const Tensor variance = (ops::linear(matrix, covariance) * matrix).sum(1).clamp_min(0);
    return scaled(m_norm->affine(at::stack({matrix.mv(mean), variance}), rows.size(0), pass));
}

Mlp::Mlp(const std::vector<int64_t>& widths) {
    for (size_t i = 1; i < widths.size(); ++i)
        append<Linear>(m_layers, "layer", widths[i - 1], widths[i]);
}

Map Mlp::hidden(const Map& x, Pass& pass) const {
    Map y = x;
    for (size_t i = 0; i + 1 < m_layers.size(); ++i)
        y = m_layers[i]->flow(y, {Activation::Relu}, pass);
    return y;
}

Map Mlp::flow(const Map& x, const Finish& finish, Pass& pass) const {
    return m_layers.back()->flow(hidden(x, pass), finish, pass);
}

Tensor Mlp::forward_precisely(const Tensor& x, Pass& pass) const {
    return m_layers.back()->forward(hidden(x, pass).value().to(at::kFloat), pass);
}

} // namespace fvrt
