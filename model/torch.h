#pragma once

// The part of libtorch that the model uses. It is precompiled; torch/torch.h is twice as slow.
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/nn/module.h>

namespace fvrt {

using at::Tensor;
using Tensors = std::vector<Tensor>;

} // namespace fvrt
