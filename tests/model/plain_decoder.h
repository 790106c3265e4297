#pragma once

#include "model/nn/network.h"

namespace fvrt::test {

/// Copies in double precision, whose parameters take gradients.
inline NamedTensors exactWeights(const Module& module) {
    NamedTensors weights;
    for (const auto& [name, tensor] : state_of(module))
        weights[name] =
            tensor.to(at::kDouble).requires_grad_(name.find("running") == std::string::npos);
    return weights;
}

/// RT-DETR's decoder without denoising, in double precision, on copies of a Decoder's weights.
class PlainDecoder {
public:
    PlainDecoder(const Decoder& decoder, const DecoderConfig& config, bool training)
        : weights(exactWeights(decoder)), m_config(config), m_training(training) {}

    /// The selection's logits and boxes, then the last layer's.
    Tensors forward(const Tensors& maps, int64_t queries) {
        Tensors anchors;
        for (size_t level = 0; level < maps.size(); ++level) {
            const std::string name = c10::str("input_", level);
            const Tensor lifted =
                at::conv2d(maps[level].permute({0, 3, 1, 2}), weights[name + ".conv.weight"]);
            m_levels.push_back(
                at::batch_norm(lifted, weights[name + ".bn.weight"], weights[name + ".bn.bias"],
                               weights[name + ".bn.running_mean"],
                               weights[name + ".bn.running_var"], m_training, 1, 1e-3, false)
                    .permute({0, 2, 3, 1}));
            const auto [rows, columns] = std::pair(lifted.size(2), lifted.size(3));
            const double side = 0.05 * (1 << level);
            for (int64_t y = 0; y < rows; ++y)
                for (int64_t x = 0; x < columns; ++x)
                    anchors.push_back(
                        at::tensor({(x + 0.5) / columns, (y + 0.5) / rows, side, side}));
        }
        const Tensor boxes = at::stack(anchors);
        const Tensor valid = ((boxes > 0.01) & (boxes < 0.99)).all(1, true);
        const Tensor tokens =
            at::cat(c10::fmap(m_levels, [](const Tensor& t) { return t.flatten(1, 2); }), 1);
        const Tensor features = norm("token_norm", linear("token_projection", tokens * valid));
        const Tensor logits = linear("class_head_tokens", features);
        const Tensor located =
            (mlp("box_head_tokens", 3, features) + at::where(valid, boxes.logit(), 1e30)).sigmoid();
        const Tensor chosen = std::get<1>(logits.amax(2).topk(queries)).unsqueeze(2);
        const auto take = [&](const Tensor& all) { return all.take_along_dim(chosen, 1); };

        Tensor x = take(features).detach();
        Tensor refined = take(located).detach();
        for (int64_t i = 0; i < m_config.layers; ++i) {
            x = layer(c10::str("layer_", i, '.'), x, refined.detach());
            const Tensor prior = (refined.clamp_min(1e-5) / (1 - refined).clamp_min(1e-5)).log();
            const bool last = i + 1 == m_config.layers;
            refined =
                (mlp(c10::str("box_head_", i), 3, x) + (last ? prior : prior.detach())).sigmoid();
        }
        return {take(logits), take(located),
                linear(c10::str("class_head_", m_config.layers - 1), x), refined};
    }

    NamedTensors weights;

private:
    Tensor linear(const std::string& name, const Tensor& x) {
        return at::linear(x, weights.at(name + ".weight"), weights.at(name + ".bias"));
    }

    Tensor norm(const std::string& name, const Tensor& x) {
        return at::layer_norm(x, x.size(-1), weights.at(name + ".weight"),
                              weights.at(name + ".bias"));
    }

    Tensor mlp(const std::string& name, int layers, Tensor x) {
        for (int i = 0; i < layers; ++i)
            x = linear(c10::str(name, ".layer_", i), i == 0 ? x : x.relu());
        return x;
    }

    Tensor layer(const std::string& name, Tensor x, const Tensor& boxes) {
        const int64_t heads = m_config.heads;
        const Tensor position = mlp("position", 2, boxes);
        const auto byHead = [&](const char* part, const Tensor& input) {
            return linear(name + part, input).unflatten(2, {heads, -1});
        };
        const Tensor attention = (at::einsum("bqhd,bkhd->bhqk", {byHead("query", x + position),
                                                                 byHead("key", x + position)}) /
                                  std::sqrt(m_config.width / heads))
                                     .softmax(3);
        const Tensor attended = at::einsum("bhqk,bkhd->bqhd", {attention, byHead("value", x)});
        x = norm(name + "self_norm", x + linear(name + "self_out", attended.flatten(2)));

        const Tensors frame = boxes.unsqueeze(2).unsqueeze(2).chunk(2, 4);
        const Tensor locations =
            frame[0] + byHead("sampling_offsets", x + position).unflatten(3, {-1, 2}) * frame[1] *
                           0.5 / m_config.points;
        const Tensors grids =
            (locations * 2 - 1).transpose(1, 2).flatten(0, 1).chunk(std::ssize(m_levels), 2);
        Tensors samples;
        for (size_t level = 0; level < m_levels.size(); ++level) {
            const Tensor values =
                linear(name + "memory_value", m_levels[level]).permute({0, 3, 1, 2});
            samples.push_back(at::grid_sampler(values.unflatten(1, {heads, -1}).flatten(0, 1),
                                               grids[level], 0, 0, false));
        }
        const Tensor sampled =
            at::einsum("bhdqp,bqhp->bqhd", {at::cat(samples, 3).unflatten(0, {-1, heads}),
                                            byHead("sampling_weights", x + position).softmax(3)});
        x = norm(name + "cross_norm", x + linear(name + "cross_out", sampled.flatten(2)));
        return norm(name + "final_norm", x + mlp(name + "feed_forward", 2, x));
    }

    DecoderConfig m_config;
    bool m_training;
    Tensors m_levels;
};

} // namespace fvrt::test
