#pragma once

#include "model/kernels/kernels.h"
#include "model/torch.h"

namespace fvrt::ops {

constexpr int64_t stretch_rows = 192;

/// The transpose of `a` [rows, M] times `b` [rows, N], on the CPU. Long inputs are gone through
/// once, and `meanwhile` is called on each stretch of their rows while that is in the cache.
Tensor summed_outer_products(const Tensor& a, const Tensor& b,
                             const std::function<void(kernels::Span)>& meanwhile = {});

/// Whether so many rows are long inputs.
bool are_long(int64_t rows);

} // namespace fvrt::ops
