#include "model/ops/ops.h"
#include "tests/model/tensors.h"
#include "tests/support/sandbox.h"

#include <hwy/targets.h>

using namespace fvrt;
using namespace fvrt::test;

namespace {

using Operator = std::function<Tensor(const Tensors&)>;

Tensor planar(const Tensor& x) {
    return x.permute({0, 3, 1, 2});
}

Tensor interleaved(const Tensor& x) {
    return x.permute({0, 2, 3, 1});
}

/// The recurrence, one step at a time.
Tensor plainScan(const Tensors& in) {
    const int64_t rank = in[2].size(2);
    Tensor total = at::zeros_like(in[0]);
    for (int64_t direction = 0; direction < 4; ++direction) {
        const auto ordered = [&](const Tensor& map) {
            return direction % 2 == 0 ? map : map.transpose(1, 2);
        };
        const Tensor u = ordered(in[0]).flatten(1, 2);
        const Tensors parts =
            ordered(in[1].select(3, direction)).flatten(1, 2).split_with_sizes({rank, 16, 16}, 2);
        const Tensor dt = at::softplus(at::linear(parts[0], in[2][direction], in[3][direction]));
        const Tensor rates = in[4].chunk(4)[direction].exp();
        Tensor h = u.new_zeros({u.size(0), u.size(2), 16});
        Tensors y(u.size(1));
        for (int64_t step = 0; step < u.size(1); ++step) {
            const int64_t t = direction < 2 ? step : u.size(1) - 1 - step;
            const Tensor size = dt.select(1, t).unsqueeze(2);
            h = (-size * rates).exp() * h +
                size * u.select(1, t).unsqueeze(2) * parts[1].select(1, t).unsqueeze(1);
            y[t] = (h * parts[2].select(1, t).unsqueeze(1)).sum(2);
        }
        total = total + ordered(at::stack(y, 1).view(ordered(in[0]).sizes()));
    }
    return total;
}

Tensor fusedScan(const Tensors& in) {
    return ops::selective_scan(in[0], in[1], in[2], in[3], in[4]);
}

Tensors scanInputs(int64_t batch, int64_t height, int64_t width, int64_t channels, int64_t rank) {
    return {at::randn({batch, height, width, channels}),
            at::randn({batch, height, width, 4, rank + 32}), at::randn({4, channels, rank}),
            at::randn({4, channels}) * 2 - 2, at::randn({4 * channels, 16})};
}

Tensors leaves(const Tensors& values, at::ScalarType type) {
    Tensors result;
    for (const Tensor& value : values)
        result.push_back(value.to(type).detach().requires_grad_());
    return result;
}

/// Compares outputs and gradients with `plain` in double precision, for each instruction set
/// that this machine has, on one thread and on three.
void compare(const Operator& fused, const Operator& plain, const Tensors& inputs) {
    const Tensors exact = leaves(inputs, at::kDouble);
    const Tensor expected = plain(exact);
    const Tensor upstream = at::randn(expected.sizes());
    const Tensors expectedGradients = gradients(expected, exact, upstream);
    const auto restore = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        for (const int threads : {1, 3}) {
            at::set_num_threads(threads);
            const Tensors own = leaves(inputs, at::kFloat);
            const Tensor actual = fused(own);
            VERIFY_CLOSE(actual, expected, 2e-5);
            const Tensors actualGradients = gradients(actual, own, upstream);
            for (size_t i = 0; i < own.size(); ++i)
                VERIFY_CLOSE(actualGradients[i], expectedGradients[i], 1e-4);
        }
    }
    at::set_num_threads(1);
}

/// Batch, height, width, channels: one pixel, whole and partial chunks, whole and partial vectors.
std::vector<std::array<int64_t, 4>> shapes() {
    return {{1, 1, 1, 16}, {2, 5, 9, 21}, {1, 8, 8, 48}, {3, 7, 1, 3}, {1, 3, 23, 32}};
}

} // namespace

class TestOperators : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void init() { at::manual_seed(5); }

    void scanMatchesTheRecurrence() {
        for (const auto& [b, h, w, c] : shapes())
            compare(fusedScan, plainScan, scanInputs(b, h, w, c, 1 + c / 16));
    }

    void scanPassesANumericalGradientCheck() {
        const Tensors inputs = leaves(scanInputs(2, 6, 7, 16, 2), at::kFloat);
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

    void depthwiseMatchesConv2d() {
        for (const auto& [b, h, w, c] : shapes())
            compare([](const Tensors& in) { return ops::depthwise(in[0], in[1], in[2]); },
                    [](const Tensors& in) {
                        return interleaved(
                            at::conv2d(planar(in[0]), in[1], in[2], 1, 1, 1, in[2].size(0)));
                    },
                    {at::randn({b, h, w, c}), at::randn({c, 1, 3, 3}), at::randn({c})});
    }

    void batchNormMatchesLibtorch() {
        for (const bool training : {false, true}) {
            for (const bool silu : {false, true}) {
                const Tensor running = at::rand({2, 21}) + 0.5;
                compare(
                    [&](const Tensors& in) {
                        const Tensor moments = training ? ops::channel_moments(in[0]) : running;
                        return ops::batch_norm(in[0], moments[0], moments[1], in[1], in[2], 1e-3,
                                               silu, training);
                    },
                    [&](const Tensors& in) {
                        const Tensor wide = running.to(at::kDouble);
                        const Tensor y =
                            interleaved(at::batch_norm(planar(in[0]), in[1], in[2], wide[0],
                                                       wide[1], training, 0, 1e-3, false));
                        return silu ? at::silu(y) : y;
                    },
                    {at::randn({3, 9, 5, 21}) * 3 + 10, at::randn({21}), at::randn({21})});
            }
        }
    }

    void carafeMatchesTheUnfoldedSum() {
        const auto plain = [](const Tensors& in) {
            const int64_t height = in[0].size(1);
            const Tensor patches = at::im2col(planar(in[0]), {5, 5}, {1, 1}, {2, 2}, {1, 1})
                                       .unflatten(2, {height, -1})
                                       .unflatten(1, {-1, 25});
            const Tensor blocks = at::einsum("bckhw,bhwok->bcohw", {patches, in[1].softmax(-1)});
            return interleaved(at::pixel_shuffle(blocks.flatten(1, 2), 2));
        };
        for (const auto& [b, h, w, c] : shapes())
            compare([](const Tensors& in) { return ops::carafe(in[0], in[1]); }, plain,
                    {at::randn({b, h, w, c}), at::randn({b, h, w, 4, 25})});
    }

    void samplingMatchesGridSample() {
        const std::vector<int64_t> sizes{5, 7, 2, 3};
        const auto plain = [&](const Tensors& in) {
            const Tensors levels = in[0].split_with_sizes({35, 6}, 1);
            Tensors sampled;
            for (int64_t level = 0; level < 2; ++level) {
                const Tensor map = levels[level]
                                       .permute({0, 2, 3, 1})
                                       .flatten(0, 1)
                                       .unflatten(2, {sizes[2 * level], -1});
                const Tensor grid = in[1].chunk(2, 3)[level].transpose(1, 2).flatten(0, 1) * 2 - 1;
                sampled.push_back(at::grid_sampler(map, grid, 0, 0, false));
            }
            return at::einsum("bhdqp,bqhp->bqhd",
                              {at::cat(sampled, 3).unflatten(0, {2, -1}), in[2]});
        };
        compare(
            [&](const Tensors& in) { return ops::deformable_sample(in[0], sizes, in[1], in[2]); },
            plain,
            {at::randn({2, 41, 3, 19}), at::rand({2, 9, 3, 8, 2}) * 1.6 - 0.3,
             at::rand({2, 9, 3, 8})});
    }

    void wrongShapesAreRefused() {
        Tensors inputs = scanInputs(1, 2, 2, 16, 1);
        inputs[3] = at::zeros({4, 15});
        QVERIFY(failureOf([&] { fusedScan(inputs); }).contains("b_dt"));
    }
};

QTEST_GUILESS_MAIN(TestOperators)
#include "test_operators.moc"
