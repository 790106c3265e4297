#pragma once

#include "model/kernels/geometry.h"
#include "model/torch.h"

// What a kind of device implements. ops.h gives each operator's meaning and shapes.
namespace fvrt::ops {

using kernels::Activation;

/// An operator's tensors in the order of ops.h: dense, checked, not empty, and on one device.
/// An absent gate is left off the end.
using Inputs = at::TensorList;

struct Settings {
    Activation activation = Activation::None;
    double eps = 0;
    /// Scan: backward may follow. BatchNorm: the moments are the input's own.
    bool training = false;
};

struct Output {
    Tensor value;
    Tensor saved = {}; ///< anything that backward needs besides the inputs
};

struct Operator {
    Output (*forward)(Inputs in, const Settings& settings);
    /// One gradient for each input, in float32 or in the input's type.
    Tensors (*backward)(Inputs in, const Settings& settings, const Tensor& saved,
                        const Tensor& grad);
};

struct Backend {
    Operator scan, depthwise, batch_norm, layer_norm, carafe, sample;
    Tensor (*moments)(const Tensor& x);
    Tensor (*overlapped)(const Tensor& boxes, double iou);
};

const Backend& cpu_backend();

inline kernels::MapShape shape_of(const Tensor& map) {
    return {map.size(1), map.size(2), map.size(3)};
}

inline int64_t pixel_count(const Tensor& x) {
    return x.numel() / x.size(-1);
}

/// Depthwise convolution and LayerNorm take their gate fourth.
inline Tensor gate_of(Inputs in) {
    return in.size() > 3 ? in[3] : Tensor();
}

/// `in` holds the locations, the weights and then the maps.
inline kernels::SamplingShape sampling_shape(Inputs in) {
    const int64_t levels = std::ssize(in) - 2;
    kernels::SamplingShape shape{in[1].size(0), in[1].size(1), in[1].size(2), levels,
                                 in[1].size(3) / levels};
    for (int64_t level = 0; level < levels; ++level) {
        shape.maps[level] = shape_of(in[2 + level]);
        shape.first_column[level + 1] = shape.first_column[level] + shape.maps[level].channels;
    }
    shape.columns = kernels::aligned(shape.first_column[levels] + levels);
    return shape;
}

} // namespace fvrt::ops
