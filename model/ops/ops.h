#pragma once

#include "model/kernels/geometry.h"
#include "model/torch.h"

// Differentiable operators, run on the device of their arguments. Feature maps are [B, H, W, C],
// in float32 or, on a GPU, bfloat16. Everything else is float32.
namespace fvrt::ops {

using kernels::Activation;

/// The four-direction selective scan of SS2D, summed over the directions, in float32.
/// Maps u [B, H, W, E] and projected [B, H, W, 4, R + 32], which holds each direction's r, B and C;
/// w_dt [4, R, E]; b_dt [4, E]; decay [4, 16, E], equal to -exp(a_log); skip [E].
Tensor selective_scan(const Tensor& u, const Tensor& projected, const Tensor& w_dt,
                      const Tensor& b_dt, const Tensor& decay, const Tensor& skip);

/// A 3x3 depthwise convolution with zero padding, activated, and times the map `gate` if there is
/// one. taps [9, C].
Tensor depthwise(const Tensor& x, const Tensor& taps, const Tensor& bias, Activation activation,
                 const Tensor& gate = {});

/// Mean and biased variance of each channel, as [2, C]. Carries no gradient.
Tensor channel_moments(const Tensor& x);

/// With `own_moments`, `moments` are x's own and the gradient flows through them.
Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& moments,
                  double eps, Activation activation, bool own_moments);

/// Normalises the last dimension. With a gate, the result is multiplied by its GELU and has its
/// type, and x is float32.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps,
                  const Tensor& gate = {});

/// Doubles height and width. The map logits [B, H, W, 25, 4] scores the 5x5 neighbours of each
/// source pixel for its four output pixels, both in row-major order.
Tensor carafe(const Tensor& x, const Tensor& logits);

/// Weighted sums of bilinear samples, kept apart by level so that each can be projected afterwards.
/// locations [B, Q, heads, L P, 2]; weights [B, Q, heads, L P]; all heads read the same L maps.
/// Returns [heads, B, Q, columns], laid out as kernels::SamplingShape says.
Tensor deformable_sample(const Tensor& locations, const Tensor& weights, at::TensorList maps);

/// For boxes [B, K, 4] of centres and sizes, whether each overlaps an earlier one by over `iou`.
Tensor overlapped(const Tensor& boxes, double iou);

} // namespace fvrt::ops
