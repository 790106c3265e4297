#include "model/nn/dino.h"

#include "model/nn/backbones/parts.h"

namespace fvrt {
namespace {

constexpr int64_t patch = 14;
constexpr int64_t depth = 12;
constexpr int64_t heads = 6;
constexpr int64_t trained_side = 37; // in patches
constexpr double norm_eps = 1e-6;

} // namespace

class Dino::Block : public Module {
public:
    Block()
        : m_norm1(add<LayerNorm>("norm1", width, norm_eps)),
          m_query(add<Linear>("query", width, width)), m_key(add<Linear>("key", width, width)),
          m_value(add<Linear>("value", width, width)), m_out(add<Linear>("out", width, width)),
          m_norm2(add<LayerNorm>("norm2", width, norm_eps)),
          m_expand(add<Linear>("expand", width, 4 * width)),
          m_reduce(add<Linear>("reduce", 4 * width, width)),
          m_gain1(register_parameter("gain1", at::ones({width}))),
          m_gain2(register_parameter("gain2", at::ones({width}))) {}

    /// Adds to x, which stays in float32 while the products are in `type`.
    void advance(const Tensor& x, at::ScalarType type, Pass& pass) const {
        const Tensor normed = m_norm1->forward(x, pass).to(type);
        const auto by_head = [&](const LayerPtr& projection) {
            return projection->forward(normed, pass).unflatten(2, {heads, -1}).transpose(1, 2);
        };
        const Tensor attended =
            at::scaled_dot_product_attention(by_head(m_query), by_head(m_key), by_head(m_value));
        x.addcmul_(m_out->forward(attended.transpose(1, 2).flatten(2), pass), m_gain1);
        const Tensor hidden =
            m_expand->flow(m_norm2->forward(x, pass).to(type), {Activation::Gelu}, pass).value();
        x.addcmul_(m_reduce->forward(hidden, pass), m_gain2);
    }

private:
    LayerPtr m_norm1, m_query, m_key, m_value, m_out, m_norm2, m_expand, m_reduce;
    Tensor m_gain1, m_gain2;
};

Dino::Dino()
    : m_patches(add<Conv>("patches", ConvShape{3, width, Bias::With, patch, patch})),
      m_class_token(register_parameter("class_token", at::zeros({1, 1, width}))),
      m_positions(
          register_parameter("positions", at::zeros({1, 1 + trained_side * trained_side, width}))),
      m_norm(add<LayerNorm>("norm", width, norm_eps)) {
    for (int64_t i = 0; i < depth; ++i)
        append<Block>(m_layers, "layer");
}

Tensor Dino::positions(int64_t rows, int64_t columns) const {
    const Tensor grid = m_positions.slice(1, 1).unflatten(1, {trained_side, trained_side});
    return interleaved(at::upsample_bicubic2d(planar(grid), {rows, columns}, false));
}

Tensor Dino::forward(const Tensor& images, Pass& pass) const {
    const at::NoGradGuard no_grad;
    const int64_t rows = images.size(1) / stride;
    const int64_t columns = images.size(2) / stride;
    const Tensor shrunk = interleaved(at::upsample_bilinear2d(
        planar(standardised(images, pass)), {rows * patch, columns * patch}, false));
    const Tensor patches = m_patches->forward(shrunk, pass) + positions(rows, columns);
    const Tensor first = m_class_token + m_positions.slice(1, 0, 1);
    const Tensor x = at::cat({first.expand({images.size(0), 1, width}), patches.flatten(1, 2)}, 1);
    for (const std::shared_ptr<Block>& layer : m_layers)
        layer->advance(x, images.scalar_type(), pass);
    return m_norm->forward(x.slice(1, 1), pass)
        .to(images.scalar_type())
        .unflatten(1, {rows, columns});
}

} // namespace fvrt
