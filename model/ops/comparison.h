#pragma once

#include "model/torch.h"

// Compares the operators on a device with their references, in outputs and gradients.
namespace fvrt::ops {

/// Batch, height, width, channels.
using Extent = std::array<int64_t, 4>;

/// The largest difference, as a share of the expected tensor's largest value. NaN is infinite.
double relative_gap(const Tensor& actual, const Tensor& expected);

/// One pixel, an empty batch, odd and non-square maps, whole and partial chunks, vectors and warps.
std::vector<Extent> awkward_extents();

/// Runs every operator on seeded maps of this extent and type. Describes each difference.
std::vector<std::string> compare_operators(at::Device device, at::ScalarType type, Extent extent);

/// Compares the scan with the CPU kernel, for sequences too long for the reference.
std::vector<std::string> compare_long_scan(at::Device device, at::ScalarType type, Extent extent);

} // namespace fvrt::ops
