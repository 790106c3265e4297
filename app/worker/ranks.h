#pragma once

#include "model/train/team.h"

namespace fvrt {

/// The place that torchrun's environment gives this process, if it is one of several.
std::optional<Place> place_from_torchrun();

/// Forks this process into `count` ranks, which end with the first, and returns in each. To be
/// called before any thread has started or any GPU has been touched.
Place fork_ranks(int count);

} // namespace fvrt
