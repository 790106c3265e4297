#include "model/ops/ops.h"
#include "tests/model/tensors.h"
#include "tests/support/sandbox.h"

#include <hwy/targets.h>

using namespace fvrt;
using namespace fvrt::test;

namespace {

Tensor fusedScan(const Tensors& in) {
    return ops::selective_scan(in[0], in[1], in[2], in[3], in[4], in[5]);
}

Tensors scanInputs(int64_t batch, int64_t height, int64_t width, int64_t channels, int64_t rank) {
    return {at::randn({batch, height, width, channels}),
            at::randn({batch, height, width, 4, rank + 32}),
            at::randn({4, rank, channels}),
            at::randn({4, channels}) * 2 - 2,
            -at::rand({4, 16, channels}) * 3 - 0.3,
            at::randn({channels})};
}

} // namespace

class TestOperators : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void init() { at::manual_seed(5); }

    void everyInstructionSetMatchesTheReferences() {
        const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
        for (const auto target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target);
            for (const int threads : {3, 1}) {
                at::set_num_threads(threads);
                for (const ops::Extent& extent : ops::awkward_extents())
                    VERIFY_SAME(ops::compare_operators(at::kCPU, at::kFloat, extent));
            }
        }
    }

    void scanPassesANumericalGradientCheck() {
        const Tensors inputs = scanInputs(2, 6, 7, 16, 2);
        for (const Tensor& input : inputs)
            input.requires_grad_();
        const Tensor upstream = at::randn(inputs[0].sizes(), at::kDouble);
        const Tensors analytic = gradients(fusedScan(inputs), inputs, upstream);
        const at::NoGradGuard noGrad;
        for (size_t i = 0; i < inputs.size(); ++i) {
            Tensors slopes;
            Tensors predicted;
            for (int trial = 0; trial < 12; ++trial) {
                const Tensor direction = at::randn_like(inputs[i]);
                const auto valueAt = [&](double distance) {
                    Tensors moved = inputs;
                    moved[i] = inputs[i] + distance * direction;
                    return (fusedScan(moved) * upstream).sum();
                };
                slopes.push_back((valueAt(2e-3) - valueAt(-2e-3)) / 4e-3);
                predicted.push_back((analytic[i] * direction).sum());
            }
            VERIFY_CLOSE(at::stack(predicted), at::stack(slopes), 1e-3);
        }
    }

    void wrongShapesAreRefused() {
        Tensors inputs = scanInputs(1, 2, 2, 16, 1);
        inputs[3] = at::zeros({4, 15});
        QVERIFY(failureOf([&] { fusedScan(inputs); }).contains("b_dt"));
    }
};

QTEST_GUILESS_MAIN(TestOperators)
#include "test_operators.moc"
