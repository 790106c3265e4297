#pragma once

#include "model/ops/backend.h"

namespace fvrt::ops {

Output cpu_scan(Inputs given, const Settings& settings);
Tensors cpu_scan_grad(Inputs given, const Settings& settings, const Tensor& saved,
                      const Tensor& upstream);

} // namespace fvrt::ops
