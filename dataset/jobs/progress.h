#pragma once

#include <functional>

namespace fvrt {

/// Told how far a long job has got. Returning false cancels the job.
using Progress = std::function<bool(int done, int total)>;

} // namespace fvrt
