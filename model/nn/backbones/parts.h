#pragma once

#include "model/nn/layers.h"

// What several backbones are made of.
namespace fvrt {

/// Takes out ImageNet's mean and deviation, as weights that others trained expect.
Tensor standardised(const Tensor& images, Pass& pass);

/// A kernel size of 0 leaves that depthwise convolution out.
struct InvertedShape {
    int64_t first_kernel = 0;
    int64_t middle_kernel = 0;
    int64_t expansion = 0;
    int64_t stride = 1;
};

/// MobileNetV4's universal inverted bottleneck.
class Inverted : public Layer {
public:
    Inverted(int64_t in, int64_t out, const InvertedShape& shape);
    Tensor forward(const Tensor& x, Pass& pass) const override;

private:
    bool m_residual;
    std::vector<LayerPtr> m_layers;
};

} // namespace fvrt
