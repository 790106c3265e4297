#pragma once

#include "model/ops/map.h"

namespace fvrt::ops {

/// x [..., K] times the transpose of `weight` [N, K], plus `bias` if there is one, and finished.
/// Differentiable, on any device.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const Finish& finish = {});

/// x [G, M, K] and weight [G, N, K] give each group's product, side by side: [M, G N].
Tensor linear_by_group(const Tensor& x, const Tensor& weight);

/// The transpose of the matrix x, times x.
Tensor gram(const Tensor& x);

} // namespace fvrt::ops
