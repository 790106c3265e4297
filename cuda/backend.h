#pragma once

#include "cuda/kernels/kernels.h"
#include "model/ops/backend.h"

namespace fvrt::cuda {

const ops::Backend& backend();

/// Makes the tensor's device the current one and returns libtorch's stream on it. The runtime
/// defines this.
Stream stream_of(const Tensor& tensor);

} // namespace fvrt::cuda
