#pragma once

#include "model/ops/filter.h"
#include "model/ops/map.h"

// The operators of ops.h and filter.h that can join a Map's chain. Each is done at once if its
// map does not stream.
namespace fvrt::ops::streamed {

Map filtered(const std::shared_ptr<const Filter>& filter, Maps maps, const Finish& finish);

Map depthwise(const Map& x, const Tensor& taps, const Tensor& bias, Activation activation,
              const Map& gate = {});

Map layer_norm(const Map& x, const Tensor& weight, const Tensor& bias, double eps,
               const Map& gate = {});

} // namespace fvrt::ops::streamed
