#pragma once

#include "model/nn/config.h"
#include "model/nn/layers.h"

namespace fvrt {

/// Turns images into the maps P1 to P5, of strides 2 to 32.
class Backbone : public Module {
public:
    virtual Tensors forward(const Tensor& images, Pass& pass) const = 0;

protected:
    /// Appends each stage's output to `levels`, starting from `x`.
    Tensors through_stages(Tensors levels, Tensor x, Pass& pass) const {
        for (const std::vector<LayerPtr>& stage : m_stages)
            levels.push_back(x = chained(stage, x, pass).value());
        return levels;
    }

    std::vector<std::vector<LayerPtr>> m_stages; ///< P2 to P5
};

std::shared_ptr<Backbone> mamba_backbone(const BackboneConfig& config);
/// ResNet-D, as RT-DETR has it.
std::shared_ptr<Backbone> resnet_backbone(const BackboneConfig& config);
/// MobileNetV4-Conv-Small.
std::shared_ptr<Backbone> mobilenet_backbone();
/// Builds on the DINOv2 features in its Pass.
std::shared_ptr<Backbone> dino_adapter(const BackboneConfig& config);

} // namespace fvrt
