#pragma once

#include "dataset/core/run_folder.h"
#include "model/device/compute.h"
#include "model/train/team.h"

namespace fvrt {

/// Trains the run from its checkpoint, or from the start if it has none, until it is finished or
/// `stop_requested`, which any thread may call, says so. Every rank of the team calls this, and
/// the leader holds the run's lock.
void train(const RunFolder& run, const Compute& compute, Team& team,
           const std::function<bool()>& stop_requested);

} // namespace fvrt
