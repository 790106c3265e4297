#pragma once

#include "model/nn/layers.h"

namespace fvrt {

/// DINOv2's ViT-S/14, which is only ever run and never trained.
class Dino : public Module {
public:
    static constexpr int64_t width = 384;
    static constexpr int64_t stride = 16;

    Dino();

    /// Images [B, H, W, 3] from 0 to 1 give features [B, H / 16, W / 16, 384] without gradient.
    /// They are shrunk by an eighth first, so that its patches of 14 pixels fit our strides.
    Tensor forward(const Tensor& images, Pass& pass) const;

private:
    class Block;

    Tensor positions(int64_t rows, int64_t columns) const;

    std::shared_ptr<Conv> m_patches;
    Tensor m_class_token;
    Tensor m_positions;
    std::vector<std::shared_ptr<Block>> m_layers;
    LayerPtr m_norm;
};

} // namespace fvrt
