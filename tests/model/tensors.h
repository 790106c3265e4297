#pragma once

#include "model/ops/comparison.h"

#include <QTest>
#include <torch/csrc/autograd/autograd.h>

namespace fvrt::test {

inline Tensors gradients(const Tensor& output, const Tensors& inputs, const Tensor& upstream) {
    return torch::autograd::grad({output}, inputs, {upstream.to(output.dtype())});
}

/// Moves weights and statistics off their initial values, many of which are 0 or 1.
inline void shake(const torch::nn::Module& module) {
    for (const Tensor& parameter : module.parameters())
        parameter.detach().add_(at::randn_like(parameter), 0.02);
    for (const Tensor& buffer : module.buffers())
        buffer.add_(at::rand_like(buffer), 0.1);
}

} // namespace fvrt::test

#define VERIFY_CLOSE(actual, expected, tolerance)                                                  \
    QCOMPARE_LT(fvrt::ops::relative_gap(actual, expected), tolerance)

#define VERIFY_SAME(differences)                                                                   \
    QCOMPARE(QString::fromStdString(c10::Join("\n", differences)), QString())
