#pragma once

#include "model/torch.h"

#include <QTest>
#include <torch/csrc/autograd/autograd.h>

namespace fvrt::test {

using Tensors = std::vector<Tensor>;

/// The largest difference, as a share of the expected tensor's largest value. NaN is infinite.
inline double gap(const Tensor& actual, const Tensor& expected) {
    if (actual.sizes() != expected.sizes())
        return std::numeric_limits<double>::infinity();
    const Tensor share =
        (actual.to(at::kDouble) - expected).abs().max() / expected.abs().max().clamp_min(1e-3);
    return share.nan_to_num(1e300).item<double>();
}

inline Tensors gradients(const Tensor& output, const Tensors& inputs, const Tensor& upstream) {
    return torch::autograd::grad({output}, inputs, {upstream.to(output.dtype())});
}

} // namespace fvrt::test

#define VERIFY_CLOSE(actual, expected, tolerance)                                                  \
    QCOMPARE_LT(fvrt::test::gap(actual, expected), tolerance)
