#pragma once

#include "dataset/core/run_folder.h"

#include <functional>

namespace fvrt {

/// Trains the run from its checkpoint, or from the start if it has none, until it is finished or
/// `stop_requested`, which any thread may call, says so. The caller holds the run's lock.
void train(const RunFolder& run, const std::function<bool()>& stop_requested);

} // namespace fvrt
