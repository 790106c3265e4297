// Runs the CUDA kernels' source on the host, under AddressSanitizer and UndefinedBehaviorSanitizer.
#include "model/device/gpu.h"
#include "model/ops/ops.h"
#include "tests/gpu/simulated_device.h"
#include "tests/model/tensors.h"

#include <QRandomGenerator>

using namespace fvrt;
using namespace fvrt::test;

extern "C" const char* __asan_default_options() {
    return "detect_leaks=0"; // libtorch keeps its registries to the end
}

class TestKernels : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase() { load_gpu(); }

    void awkwardShapesMatchTheReferences() {
        for (const at::ScalarType type : {at::kFloat, at::kBFloat16})
            for (const ops::Extent& extent : ops::awkward_extents())
                VERIFY_SAME(ops::compare_operators(simulated::device(), type, extent));
    }

    void randomShapesMatchTheReferences() {
        QRandomGenerator random(11);
        for (int trial = 0; trial < 8; ++trial) {
            const ops::Extent extent{random.bounded(1, 3), random.bounded(1, 14),
                                     random.bounded(1, 14), random.bounded(3, 70)};
            VERIFY_SAME(ops::compare_operators(
                simulated::device(), trial % 2 == 0 ? at::kFloat : at::kBFloat16, extent));
        }
    }

    /// 273 chunks, so the carry has all of its segments, and uneven ones.
    void aLongScanMatchesTheCpuKernel() {
        VERIFY_SAME(ops::compare_long_scan(simulated::device(), at::kBFloat16, {1, 131, 133, 5}));
    }

    void misalignedMapsAreReadOneValueAtATime() {
        const Tensor x = at::randn({1 + 3 * 4 * 8}).to(simulated::device());
        const Tensor map = x.slice(0, 1).view({1, 3, 4, 8});
        VERIFY_CLOSE(ops::channel_moments(map), ops::channel_moments(map.cpu()), 1e-5);
    }
};

QTEST_GUILESS_MAIN(TestKernels)
#include "test_kernels.moc"
