#include "model/nn/blocks.h"

#include "model/ops/ops.h"

namespace fvrt {
namespace {

using kernels::scan_directions;
using kernels::scan_states;

constexpr int64_t whole_vector = 16;

class Local : public FlowLayer {
public:
    explicit Local(int64_t width)
        : m_depthwise(add<Depthwise>("depthwise", width)), m_norm(add<BatchNorm>("bn", width)),
          m_mix1(add<Conv>("mix1", ConvShape{width, width, Bias::With})),
          m_mix2(add<Conv>("mix2", ConvShape{width, width, Bias::With})) {}

    Map flow(const Map& x, const Finish& finish, Pass& pass) const override {
        const Map y =
            m_mix1->flow(m_depthwise->flow_normalised(x, *m_norm, pass), {Activation::Gelu}, pass);
        return ops::finished(m_mix2->flow(y, {.added = x}, pass), finish);
    }

private:
    std::shared_ptr<Depthwise> m_depthwise;
    std::shared_ptr<BatchNorm> m_norm;
    LayerPtr m_mix1, m_mix2;
};

class Gated : public FlowLayer {
public:
    Gated(int64_t width, int64_t hidden)
        : m_expand(add<Conv>("expand", ConvShape{width, 2 * hidden, Bias::With})),
          m_depthwise(add<Depthwise>("depthwise", hidden, Activation::Gelu)),
          m_reduce(add<Conv>("reduce", ConvShape{hidden, width, Bias::With})) {}

    Map flow(const Map& x, const Finish& finish, Pass& pass) const override {
        const auto [signal, gate] = m_expand->flow_halves(x, whole_vector, pass);
        return m_reduce->flow(m_depthwise->flow_gated(signal, gate, pass), finish, pass);
    }

private:
    std::shared_ptr<Conv> m_expand;
    std::shared_ptr<Depthwise> m_depthwise;
    LayerPtr m_reduce;
};

class Ss2d : public FlowLayer {
public:
    Ss2d(int64_t width, int64_t inner)
        : m_expand(add<Conv>("expand", ConvShape{width, 2 * inner})),
          m_depthwise(add<Depthwise>("depthwise", inner, Activation::Gelu)),
          m_norm(add<LayerNorm>("norm", inner)),
          m_reduce(add<Conv>("reduce", ConvShape{inner, width})) {
        // Mamba's initial values: decay rates 1 to 16, step sizes log-uniform in [0.001, 0.1].
        const int64_t rank = (width + 15) / 16;
        const Tensor dt =
            at::empty({scan_directions, inner}).uniform_(std::log(0.001), std::log(0.1)).exp();
        const Tensor rates = at::arange(1, scan_states + 1, at::kFloat);
        m_w_x = register_parameter(
            "w_x",
            initial_weights({scan_directions, rank + int64_t{2} * scan_states, inner}, inner));
        m_w_dt = register_parameter("w_dt", initial_weights({scan_directions, inner, rank}, rank));
        m_b_dt = register_parameter("b_dt", dt.expm1().log());
        m_a_log = register_parameter("a_log", rates.log().repeat({scan_directions * inner, 1}));
        m_skip = register_parameter("skip", at::ones({scan_directions * inner}));
    }

    Map flow(const Map& x, const Finish& finish, Pass& pass) const override {
        auto [y, gate] = m_expand->flow_halves(x.kept(), 1, pass);
        y = m_depthwise->flow(y, {}, pass);
        y = scanned(y, pass);
        y = m_norm->flow_gated(y, gate);
        return m_reduce->flow(y, finish, pass);
    }

private:
    Tensor scanned(const Map& u, Pass& pass) const {
        const Tensors w = pass.derived(&m_w_dt, [&] {
            const Tensor decay = -m_a_log.exp().view({scan_directions, -1, scan_states});
            return Tensors{m_w_dt.transpose(1, 2).contiguous(), decay.transpose(1, 2).contiguous(),
                           m_skip.view({scan_directions, -1}).sum(0)};
        });
        const auto projection = [&] { return Tensors{m_w_x.flatten(0, 1), {}}; };
        const Tensor projected = product(&m_w_x, projection, {u.kept()}, {}, pass).value();
        return ops::selective_scan(u.value(), projected.unflatten(3, {scan_directions, -1}), w[0],
                                   m_b_dt, w[1], w[2]);
    }

    std::shared_ptr<Conv> m_expand;
    LayerPtr m_depthwise;
    std::shared_ptr<LayerNorm> m_norm;
    LayerPtr m_reduce;
    Tensor m_w_x, m_w_dt, m_b_dt, m_a_log, m_skip;
};

} // namespace

Stem::Stem(int64_t width)
    : m_conv1(add<Conv>("conv1", ConvShape{3, width / 2, Bias::Without, 3, 2})),
      m_norm1(add<BatchNorm>("bn1", width / 2, Activation::Gelu)),
      m_conv2(add<Conv>("conv2", ConvShape{width / 2, width, Bias::Without, 3, 2})),
      m_norm2(add<BatchNorm>("bn2", width, Activation::Silu)) {}

std::pair<Tensor, Tensor> Stem::forward(const Tensor& images, Pass& pass) const {
    const Tensor p1 = m_conv1->flow_normalised({images}, *m_norm1, {}, pass).value();
    return {p1, m_conv2->flow_normalised({p1}, *m_norm2, {}, pass).value()};
}

Map Merge::flow(const Map& x, const Finish& finish, Pass& pass) const {
    // The row phase varies fastest: (0,0), (1,0), (0,1), (1,1).
    const Tensor phases =
        x.value().unflatten(2, {-1, 2}).unflatten(1, {-1, 2}).permute({0, 1, 3, 4, 2, 5});
    return ConvNorm::flow(phases.flatten(3), finish, pass);
}

Odss::Odss(const OdssShape& shape)
    : m_entry(add<ConvNorm>("entry", ConvShape{shape.in, shape.width, shape.entry_bias})),
      m_mixing{add<Local>("local", shape.width), add<LayerNorm>("norm1", shape.width, 1e-6)} {
    for (int64_t i = 1; i <= shape.scans; ++i)
        m_mixing.push_back(add<Ss2d>(i == 1 ? "ss2d" : "ss2d_" + std::to_string(i), shape.width,
                                     shape.slim ? shape.width : 2 * shape.width));
    m_gating = {add<LayerNorm>("norm2", shape.width, 1e-6),
                add<Gated>("gated", shape.width, shape.slim ? shape.width : 8 * shape.width / 3)};
}

Tensor Odss::forward(const Tensor& x, Pass& pass) const {
    return flow_joined({x}, pass).value();
}

Map Odss::flow_joined(const Maps& maps, Pass& pass) const {
    Map z = m_entry->flow_joined(maps, pass).kept();
    z = chained(m_mixing, z, pass, {.added = z});
    return chained(m_gating, z, pass, {.added = z});
}

ConvNode::ConvNode(int64_t in, int64_t width)
    : m_entry(add<ConvNorm>("entry", ConvShape{in, width})),
      m_depthwise(add<Depthwise>("depthwise", width)),
      m_exit(add<ConvNorm>("exit", ConvShape{width, width})) {}

Tensor ConvNode::forward(const Tensor& x, Pass& pass) const {
    return flow_joined({x}, pass).value();
}

Map ConvNode::flow_joined(const Maps& maps, Pass& pass) const {
    return chained({m_depthwise, m_exit}, m_entry->flow_joined(maps, pass), pass);
}

Sppf::Sppf(int64_t in, int64_t out)
    : m_reduce(add<ConvNorm>("reduce", ConvShape{in, in / 2})),
      m_fuse(add<ConvNorm>("fuse", ConvShape{in / 2 * 4, out})) {}

Tensor Sppf::forward(const Tensor& x, Pass& pass) const {
    std::vector<Tensor> maps{m_reduce->forward(x, pass)};
    for (int i = 0; i < 3; ++i)
        maps.push_back(interleaved(at::max_pool2d(planar(maps.back()), 5, 1, 2)));
    return m_fuse->flow_joined({maps.begin(), maps.end()}, pass).value();
}

Carafe::Carafe(int64_t channels, int64_t compressed)
    : m_compress(add<ConvNorm>("compress", ConvShape{channels, compressed})),
      m_encode(add<ConvNorm>("encode", ConvShape{compressed, 100, Bias::Without, 3},
                             Activation::None)) {}

Tensor Carafe::forward(const Tensor& x, Pass& pass) const {
    const Tensor logits = m_encode->forward(m_compress->forward(x, pass), pass);
    return ops::carafe(x, logits.unflatten(3, {25, 4})); // pixel shuffle's order
}

} // namespace fvrt
