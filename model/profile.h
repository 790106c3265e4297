#pragma once

#include "model/device/compute.h"

namespace fvrt {

struct OperatorTime {
    std::string name;
    int calls = 0;
    double milliseconds = 0;
};

/// Runs `work` once and returns the time in each outermost operator, summed over threads, longest
/// first. A GPU is waited for after each, so short operators seem longer than they are.
std::vector<OperatorTime> profile(const Compute& compute, const std::function<void()>& work);

} // namespace fvrt
