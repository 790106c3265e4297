#include "model/ops/linear.h"
#include "model/ops/ops.h"
#include "model/ops/streamed.h"
#include "tests/model/tensors.h"
#include "tests/support/sandbox.h"

#include <QRandomGenerator>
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

/// Runs `check` for each instruction set of this processor, on three threads and on one.
void onEveryTarget(const std::function<void()>& check) {
    const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        for (const int threads : {3, 1}) {
            at::set_num_threads(threads);
            check();
        }
    }
}

void compareRandomConvolution(QRandomGenerator& random, at::ScalarType type) {
    const std::array<ops::Window, 4> windows{{{1, 1, 0}, {3, 1, 1}, {3, 2, 1}, {7, 7, 0}}};
    const ops::Window window = windows[random.bounded(4)];
    const auto activation = static_cast<ops::Activation>(random.bounded(4));
    const int64_t in = random.bounded(1, random.bounded(2) == 0 ? 8 : window.side == 1 ? 1200 : 90);
    const int64_t out = random.bounded(1, 150);
    const auto exactIn = [&](at::IntArrayRef shape) {
        return at::randn(shape).to(type).to(at::kFloat);
    };
    const Tensor x = exactIn({random.bounded(1, 3), window.stride + random.bounded(12),
                              window.stride + random.bounded(12), in});
    const Tensor weight = exactIn({out, in, window.side, window.side});
    const Tensor bias = random.bounded(2) == 0 ? at::randn({out}) : Tensor();
    Tensor expected = interleaved(at::conv2d(planar(x).to(at::kDouble), weight.to(at::kDouble), {},
                                             window.stride, window.padding));
    const Tensor added = random.bounded(2) == 0 ? at::randn(expected.sizes()) : Tensor();
    expected =
        ops::finished(bias.defined() ? expected + bias : expected, {activation, added}).value();
    const Tensors maps = x.chunk(window.side == 1 ? random.bounded(1, 4) : 1, 3);
    const ops::Filter filter(interleaved(weight).flatten(1), bias, window, type,
                             c10::fmap(maps, [](const Tensor& map) { return map.size(3); }));
    VERIFY_CLOSE(filter.apply(maps, activation, added), expected, 1e-5);
}

} // namespace

class TestOperators : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void init() { at::manual_seed(5); }

    void everyInstructionSetMatchesTheReferences() {
        onEveryTarget([] {
            for (const ops::Extent& extent : ops::awkward_extents())
                VERIFY_SAME(ops::compare_operators(at::kCPU, at::kFloat, extent));
            VERIFY_SAME(ops::compare_operators(at::kCPU, at::kFloat, {1, 2, 29, 180}));
        });
    }

    void filtersMatchLibtorchsConvolutions() {
        QRandomGenerator random(3);
        onEveryTarget([&] {
            for (int trial = 0; trial < 40; ++trial)
                compareRandomConvolution(random, trial % 2 == 1 && ops::has_bfloat16_products()
                                                     ? at::kBFloat16
                                                     : at::kFloat);
        });
    }

    void bfloat16FactorsAreRoundedAndNotCutOff() {
        if (!ops::has_bfloat16_products())
            QSKIP("This processor does not multiply bfloat16.");
        const Tensor x = at::randn({9, 37});
        VERIFY_CLOSE(ops::Filter(at::eye(37), {}, {}, at::kBFloat16).apply({x}),
                     x.to(at::kBFloat16), 1e-9);
    }

    void productsHaveLibtorchsGradients() {
        onEveryTarget([] {
            for (const auto& [rows, in, out] : {std::array<int64_t, 3>{0, 5, 3},
                                                {1, 1, 1},
                                                {203, 130, 7},
                                                {77, 21, 530},
                                                {4701, 19, 110},
                                                {4999, 101, 98}}) {
                const Tensors own{at::randn({rows, in}), at::randn({out, in}), at::randn({out}),
                                  at::randn({rows, out})};
                Tensors exact;
                for (const Tensor& input : own) {
                    exact.push_back(input.to(at::kDouble).requires_grad_());
                    input.requires_grad_();
                }
                const Tensor actual =
                    at::cat({ops::linear(own[0], own[1], own[2], {.added = own[3]}).flatten(),
                             ops::gram(own[0]).flatten() / 64});
                const Tensor expected =
                    at::cat({(at::linear(exact[0], exact[1], exact[2]) + exact[3]).flatten(),
                             exact[0].t().mm(exact[0]).flatten() / 64});
                VERIFY_CLOSE(actual, expected, 1e-5);
                const Tensor upstream = at::randn_like(actual);
                const Tensors found = gradients(actual, own, upstream);
                const Tensors wanted = gradients(expected, exact, upstream);
                for (size_t i = 0; i < found.size(); ++i)
                    VERIFY_CLOSE(found[i], wanted[i], 1e-5);
            }
        });
    }

    void aChainOfRowsEqualsItsStepsOneByOne() {
        const Tensor x = at::randn({3, 9, 67, 21});
        const Tensor taps = at::randn({9, 21});
        const Tensor bias = at::randn({21});
        const auto filter = std::make_shared<const ops::Filter>(at::randn({21, 21}), bias);
        const auto results = [&](bool streaming) {
            const at::AutoGradMode mode(!streaming);
            using namespace ops::streamed;
            const ops::Map first = filtered(filter, {x}, {ops::Activation::Silu}).kept();
            const ops::Map normed = layer_norm(depthwise(first, taps, bias, {}), bias, bias, 1e-5);
            const ops::Map gated = depthwise(normed, taps, bias, ops::Activation::Gelu, first);
            const Tensor last = filtered(filter, {gated}, {.added = first}).value();
            return std::pair(gated.streams(), at::stack({last, first.value(), normed.value()}));
        };
        onEveryTarget([&] {
            const auto [streamed, actual] = results(true);
            QVERIFY(streamed);
            QVERIFY(actual.equal(results(false).second));
        });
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
