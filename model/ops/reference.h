#pragma once

#include "model/ops/ops.h"

// The operators of ops.h as plain tensor arithmetic: slow, obvious, and good for any float type.
namespace fvrt::reference {

using ops::Activation;

Tensor selective_scan(const Tensor& u, const Tensor& projected, const Tensor& w_dt,
                      const Tensor& b_dt, const Tensor& decay, const Tensor& skip);
Tensor depthwise(const Tensor& x, const Tensor& taps, const Tensor& bias, Activation activation,
                 const Tensor& gate = {});
Tensor channel_moments(const Tensor& x);
Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& moments,
                  double eps, Activation activation);
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps,
                  const Tensor& gate = {});
Tensor carafe(const Tensor& x, const Tensor& logits);
Tensor deformable_sample(const Tensor& locations, const Tensor& weights, at::TensorList maps);
Tensor overlapped(const Tensor& boxes, double iou);

} // namespace fvrt::reference
