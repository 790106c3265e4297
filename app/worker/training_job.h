#pragma once

#include "dataset/core/run_folder.h"

namespace fvrt {

struct JobOptions {
    std::string device;  ///< replaces the run's own, unless it is empty
    bool detach = false; ///< the caller's process ends, and the work goes on in the background
    std::vector<std::string> after; ///< run folders whose workers must end first
};

/// Trains a run in this process and in any others that its devices call for, and logs why it
/// failed if it does.
void train_run(const RunFolder& run, const JobOptions& job);

} // namespace fvrt
