#pragma once

// The part of libtorch that the model uses. It is precompiled; torch/torch.h is twice as slow.
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/nn/module.h>

namespace fvrt {

using at::Tensor;
using Tensors = std::vector<Tensor>;

/// Our maps are [B, H, W, C]. This views one as [B, C, H, W], for libtorch's image operators.
inline Tensor planar(const Tensor& map) {
    return map.permute({0, 3, 1, 2});
}

/// The reverse of planar().
inline Tensor interleaved(const Tensor& map) {
    return map.permute({0, 2, 3, 1});
}

} // namespace fvrt
