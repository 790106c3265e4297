#pragma once

#include "model/nn/layers.h"

// The blocks of the backbone and the encoder.
namespace fvrt {

/// Simple Stem: two stride-2 convolutions, giving P1 and the input of P2.
class Stem : public Module {
public:
    explicit Stem(int64_t width);
    std::pair<Tensor, Tensor> forward(const Tensor& images, Pass& pass) const;

private:
    std::shared_ptr<Conv> m_conv1;
    std::shared_ptr<BatchNorm> m_norm1;
    std::shared_ptr<Conv> m_conv2;
    std::shared_ptr<BatchNorm> m_norm2;
};

/// Vision Clue Merge: halves the map by stacking its four 2x2 phases.
class Merge : public ConvNorm {
public:
    Merge(int64_t in, int64_t out) : ConvNorm({4 * in, out, Bias::With}) {}
    Map flow(const Map& x, const Finish& finish, Pass& pass) const override;
};

struct OdssShape {
    int64_t in = 0;
    int64_t width = 0;
    Bias entry_bias = Bias::With;
    bool slim = false; ///< the scan and the gate work at `width` instead of 2 and 8/3 times that
    int64_t scans = 1; ///< chained SS2D layers
};

/// The Mamba block: an entry convolution, then local mixing with SS2D, then a gated MLP.
class Odss : public Layer {
public:
    explicit Odss(const OdssShape& shape);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    Map flow_joined(const Maps& maps, Pass& pass) const override;

private:
    LayerPtr m_entry;
    std::vector<LayerPtr> m_mixing, m_gating;
};

/// The slim encoder's node: 1x1, depthwise, 1x1.
class ConvNode : public Layer {
public:
    ConvNode(int64_t in, int64_t width);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    Map flow_joined(const Maps& maps, Pass& pass) const override;

private:
    LayerPtr m_entry, m_depthwise, m_exit;
};

class Sppf : public Layer {
public:
    Sppf(int64_t in, int64_t out);
    Tensor forward(const Tensor& x, Pass& pass) const override;

private:
    LayerPtr m_reduce, m_fuse;
};

/// Content-aware upsampling by two.
class Carafe : public Layer {
public:
    Carafe(int64_t channels, int64_t compressed);
    Tensor forward(const Tensor& x, Pass& pass) const override;

private:
    LayerPtr m_compress, m_encode;
};

} // namespace fvrt
