#pragma once

#include "model/data/features.h"
#include "model/detector.h"
#include "model/train/crew.h"

namespace fvrt {

/// Detections on every image of `source`, in the originals' pixels, taken `batch` at a time. Gives
/// up, and returns nothing, once `cancelled` says so.
std::optional<std::vector<std::vector<Detection>>>
detect_all(Detector& detector, const ImageSource& source, const FeatureSource* features,
           size_t batch, Crew& crew, const std::function<bool()>& cancelled);

} // namespace fvrt
