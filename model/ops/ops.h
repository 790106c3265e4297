#pragma once

#include "model/torch.h"

// Differentiable operators, dispatched by device. Feature maps are [B, H, W, C] throughout.
namespace fvrt::ops {

/// The four-direction selective scan of SS2D, summed over the directions, without the skip term.
/// u [B, H, W, E]; projected [B, H, W, 4, R + 32] holds each direction's r, B and C;
/// w_dt [4, E, R]; b_dt [4, E]; a_log [4 E, 16].
Tensor selective_scan(const Tensor& u, const Tensor& projected, const Tensor& w_dt,
                      const Tensor& b_dt, const Tensor& a_log);

/// 3x3 depthwise convolution with zero padding; weight [C, 1, 3, 3].
Tensor depthwise(const Tensor& x, const Tensor& weight, const Tensor& bias);

/// Mean and biased variance of each channel, as [2, C]. Carries no gradient.
Tensor channel_moments(const Tensor& x);

/// BatchNorm, optionally followed by SiLU. With `own_moments`, `mean` and `variance` are x's own
/// and the gradient flows through them.
Tensor batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance, const Tensor& weight,
                  const Tensor& bias, double eps, bool silu, bool own_moments);

/// Doubles height and width. logits [B, H, W, 4, 25] score the 5x5 neighbours of each source
/// pixel for its four output pixels, both in row-major order.
Tensor carafe(const Tensor& x, const Tensor& logits);

/// values [B, tokens, heads, D]; level_sizes holds height, width of each level;
/// locations [B, Q, heads, L P, 2]; weights [B, Q, heads, L P]. Returns [B, Q, heads, D].
Tensor deformable_sample(const Tensor& values, at::IntArrayRef level_sizes, const Tensor& locations,
                         const Tensor& weights);

} // namespace fvrt::ops
