#pragma once

#include "dataset/core/run_folder.h"

namespace fvrt {

/// Trains a run in this process and in any others that its devices call for, and logs why it
/// failed if it does. A `device` replaces the run's own. With `detach`, the caller's process ends
/// and the work goes on in the background.
void train_run(const RunFolder& run, const std::string& device, bool detach);

} // namespace fvrt
