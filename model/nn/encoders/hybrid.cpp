#include "model/nn/attention.h"
#include "model/nn/encoders/encoder.h"

namespace fvrt {
namespace {

constexpr int64_t heads = 8;

/// A ConvNorm with RT-DETR's eps.
class Unit : public ConvNorm {
public:
    explicit Unit(const ConvShape& shape, Activation activation = Activation::Silu)
        : ConvNorm(shape, activation, published_norm_eps) {}
};

/// [H W, C]: sines and cosines of the row, then of the column.
Tensor position_code(const Tensor& map) {
    const at::TensorOptions options = map.options().dtype(at::kFloat);
    const int64_t count = map.size(3) / 4;
    const Tensor frequencies =
        (at::arange(count, options) * (-std::log(1e4) / static_cast<double>(count))).exp();
    const auto code = [&](int64_t length) {
        const Tensor angles = at::arange(length, options).outer(frequencies);
        return at::cat({angles.sin(), angles.cos()}, 1);
    };
    const Tensors both = at::broadcast_tensors({code(map.size(1)).unsqueeze(1), code(map.size(2))});
    return at::cat(both, 2).flatten(0, 1).to(map.scalar_type());
}

class Attention : public SelfAttending {
public:
    Attention(int64_t width, int64_t hidden)
        : SelfAttending(width, heads), m_expand(add<Linear>("expand", width, hidden)),
          m_reduce(add<Linear>("reduce", hidden, width)),
          m_norm(add<LayerNorm>("final_norm", width)) {}

    Tensor forward(const Tensor& map, Pass& pass) const {
        const Tensor x = attend_to_self(map.flatten(1, 2), position_code(map), {}, pass);
        const Map hidden = m_expand->flow(x, {Activation::Gelu}, pass);
        return m_norm->forward(m_reduce->flow(hidden, {.added = x}, pass).value(), pass)
            .view_as(map);
    }

private:
    LayerPtr m_expand, m_reduce, m_norm;
};

/// A 3x3 and a 1x1 convolution side by side.
class RepBlock : public Layer {
public:
    explicit RepBlock(int64_t width)
        : m_wide(add<Unit>("conv1", ConvShape{width, width, Bias::Without, 3}, Activation::None)),
          m_narrow(add<Unit>("conv2", ConvShape{width, width}, Activation::None)) {}

    Tensor forward(const Tensor& x, Pass& pass) const override {
        return m_wide->forward_beside(*m_narrow, x, Activation::Silu, pass);
    }

private:
    std::shared_ptr<ConvNorm> m_wide, m_narrow;
};

/// Fuses two concatenated maps, through three blocks and past them.
class Node : public Layer {
public:
    Node(int64_t width, int64_t inner)
        : m_through(add<Unit>("conv1", ConvShape{2 * width, inner})),
          m_past(add<Unit>("conv2", ConvShape{2 * width, inner})) {
        for (int i = 0; i < 3; ++i)
            append<RepBlock>(m_blocks, "block", inner);
        if (inner != width)
            m_exit = add<Unit>("conv3", ConvShape{inner, width});
    }

    Tensor forward(const Tensor& x, Pass& pass) const override {
        return flow_joined({x}, pass).value();
    }

    Map flow_joined(const Maps& maps, Pass& pass) const override {
        const Maps both = pass.folds(maps[0]) ? maps : Maps{ops::joined(maps)};
        const Tensor sum = chained(m_blocks, m_through->flow_joined(both, pass), pass).value() +
                           m_past->flow_joined(both, pass).value();
        return m_exit ? m_exit->forward(sum, pass) : sum;
    }

private:
    LayerPtr m_through, m_past, m_exit;
    std::vector<LayerPtr> m_blocks;
};

class Hybrid : public Encoder {
public:
    Hybrid(const EncoderConfig& config, const std::vector<int64_t>& inputs) {
        const int64_t width = config.widths[0];
        for (const int64_t input : inputs)
            append<Unit>(m_inputs, "input", ConvShape{input, width}, Activation::None);
        m_attention = add<Attention>("attention", width, config.hidden);
        for (size_t i = 1; i < inputs.size(); ++i) {
            append<Unit>(m_laterals, "lateral", ConvShape{width, width});
            append<Node>(m_top_down, "top_down", width, config.inner);
        }
        for (size_t i = 1; i < inputs.size(); ++i) {
            append<Unit>(m_downsample, "downsample", ConvShape{width, width, Bias::Without, 3, 2});
            append<Node>(m_bottom_up, "bottom_up", width, config.inner);
        }
    }

    Tensors forward(Tensors levels, Pass& pass) const override {
        const size_t top = levels.size() - 1;
        for (size_t i = 0; i <= top; ++i)
            levels[i] = m_inputs[i]->forward(levels[i], pass);
        levels[top] = m_attention->forward(levels[top], pass);
        for (size_t i = 0; i < top; ++i) {
            Tensor& above = levels[top - i];
            Tensor& level = levels[top - i - 1];
            above = m_laterals[i]->forward(above, pass);
            level = m_top_down[i]->flow_joined({doubled(above), level}, pass).value();
        }
        for (size_t i = 0; i < top; ++i) {
            const Tensor below = m_downsample[i]->forward(levels[i], pass);
            levels[i + 1] = m_bottom_up[i]->flow_joined({below, levels[i + 1]}, pass).value();
        }
        return levels;
    }

private:
    std::vector<LayerPtr> m_inputs, m_laterals, m_top_down, m_downsample, m_bottom_up;
    std::shared_ptr<Attention> m_attention;
};

} // namespace

std::shared_ptr<Encoder> hybrid_encoder(const EncoderConfig& config,
                                        const std::vector<int64_t>& inputs) {
    return std::make_shared<Hybrid>(config, inputs);
}

} // namespace fvrt
