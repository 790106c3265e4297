// Compares a trained T with its plain graph: libtorch's own operators, in double precision, with
// nothing folded or fused.
#include "model/ops/filter.h"
#include "model/ops/reference.h"
#include "model/train/learner.h"
#include "tests/model/plain_decoder.h"
#include "tests/model/tensors.h"

using namespace fvrt;
using namespace fvrt::test;

namespace {

/// T's backbone and encoder.
class PlainBody {
public:
    PlainBody(const Network& network, bool training)
        : weights(exactWeights(network)), m_training(training) {}

    Tensors forward(const Tensor& images) {
        const std::string stem = "backbone.stem.";
        Tensors levels{at::gelu(norm(stem + "bn1", conv(stem + "conv1", images, 2)))};
        Tensor x = at::silu(norm(stem + "bn2", conv(stem + "conv2", levels[0], 2)));
        levels.push_back(x = odss("backbone.p2_0.", x));
        for (const auto& [level, blocks] : {std::pair{3, 1}, {4, 3}, {5, 1}}) {
            const auto phase = [&](int row, int column) {
                return x.slice(1, row, {}, 2).slice(2, column, {}, 2);
            };
            x = unit(c10::str("backbone.p", level, "_0."),
                     at::cat({phase(0, 0), phase(1, 0), phase(0, 1), phase(1, 1)}, 3));
            for (int i = 1; i <= blocks; ++i)
                x = odss(c10::str("backbone.p", level, '_', i, '.'), x);
            levels.push_back(x);
        }
        Tensors pooled{unit("backbone.sppf.reduce.", x)};
        for (int i = 0; i < 3; ++i)
            pooled.push_back(interleaved(at::max_pool2d(planar(pooled.back()), 5, 1, 2)));
        levels[4] = unit("backbone.sppf.fuse.", at::cat(pooled, 3));

        for (int i = 0; i < 4; ++i) {
            const std::string name = c10::str("encoder.upsample_", i, '.');
            const Tensor logits =
                norm(name + "encode.bn",
                     conv(name + "encode.conv", unit(name + "compress.", levels[4 - i])));
            const Tensor above = reference::carafe(levels[4 - i], logits.unflatten(3, {25, 4}));
            levels[3 - i] =
                odss(c10::str("encoder.top_down_", i, '.'), at::cat({above, levels[3 - i]}, 3));
        }
        for (int i = 0; i < 4; ++i) {
            const Tensor below = unit(c10::str("encoder.downsample_", i, '.'), levels[i], 2);
            levels[i + 1] =
                odss(c10::str("encoder.bottom_up_", i, '.'), at::cat({below, levels[i + 1]}, 3));
        }
        return levels;
    }

    NamedTensors weights;

private:
    Tensor conv(const std::string& name, const Tensor& x, int64_t stride = 1) {
        const Tensor& weight = weights.at(name + ".weight");
        const Tensor bias = weights.contains(name + ".bias") ? weights[name + ".bias"] : Tensor();
        return interleaved(at::conv2d(planar(x), weight, bias, stride, weight.size(2) / 2, 1,
                                      x.size(3) / weight.size(1)));
    }

    Tensor norm(const std::string& name, const Tensor& x) {
        return interleaved(
            at::batch_norm(planar(x), weights.at(name + ".weight"), weights.at(name + ".bias"),
                           weights.at(name + ".running_mean"), weights.at(name + ".running_var"),
                           m_training, 0, 1e-3, false));
    }

    Tensor unit(const std::string& name, const Tensor& x, int64_t stride = 1) {
        return at::silu(norm(name + "bn", conv(name + "conv", x, stride)));
    }

    Tensor layerNorm(const std::string& name, const Tensor& x, double eps) {
        return at::layer_norm(x, x.size(3), weights.at(name + ".weight"),
                              weights.at(name + ".bias"), eps);
    }

    Tensor ss2d(const std::string& name, const Tensor& x) {
        const auto w = [&](const char* part) { return weights.at(name + part); };
        const Tensors halves = conv(name + "expand", x).chunk(2, 3);
        const Tensor u = at::gelu(conv(name + "depthwise", halves[0]));
        const Tensor y = reference::selective_scan(
            u, at::einsum("bhwe,dke->bhwdk", {u, w("w_x")}), w("w_dt").transpose(1, 2), w("b_dt"),
            -w("a_log").exp().view({4, -1, 16}).transpose(1, 2), w("skip").view({4, -1}).sum(0));
        return conv(name + "reduce", layerNorm(name + "norm", y, 1e-5) * at::gelu(halves[1]));
    }

    Tensor odss(const std::string& name, const Tensor& x) {
        Tensor z = unit(name + "entry.", x);
        const Tensor spread = norm(name + "local.bn", conv(name + "local.depthwise", z));
        const Tensor local =
            z + conv(name + "local.mix2", at::gelu(conv(name + "local.mix1", spread)));
        z = z + ss2d(name + "ss2d.", layerNorm(name + "norm1", local, 1e-6));
        const Tensors halves =
            conv(name + "gated.expand", layerNorm(name + "norm2", z, 1e-6)).chunk(2, 3);
        const Tensor gated =
            at::gelu(conv(name + "gated.depthwise", halves[0]) + halves[0]) * halves[1];
        return z + conv(name + "gated.reduce", gated);
    }

    bool m_training;
};

constexpr int queries = 12;

/// Two images of noise, each with one bright box.
Batch batchOf(int64_t height, int64_t width) {
    Batch batch{at::randint(90, {2, height, width, 3}, at::kByte), Targets(2)};
    for (int image = 0; image < 2; ++image) {
        batch.pixels[image]
            .slice(0, 0, height / 2)
            .slice(1, width / 4, width * (2 + image) / 4)
            .select(2, image)
            .add_(160);
        batch.targets[image].push_back({image, {0.25, 0, 0.5 + 0.25 * image, 0.5}});
    }
    return batch;
}

Tensor resultOf(const DecoderOutput& output) {
    return at::cat({output.selected.logits, output.selected.boxes, output.layers.back().logits,
                    output.layers.back().boxes},
                   2);
}

} // namespace

class TestFastPath : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase() {
        Team team;
        Learner learner({{"fvrt-detr-t", {"apple", "pear"}, 64, queries},
                         recipe_for("fvrt-detr-t", false),
                         2e-3,
                         2},
                        {}, team, 2);
        for (int step = 0; step < 60; ++step)
            learner.update(batchOf(64, 64), step, 0);
        const std::vector<double> losses = learner.take_losses(true);
        QCOMPARE_LT(losses.back(), losses.front());
        m_network = std::make_unique<Network>(learner.average().card());
        const NamedTensors learnt = learner.training_state();
        for (const auto& [name, tensor] : state_of(*m_network))
            tensor.copy_(learnt.at("raw/" + name));
        // Wide enough for the two finest levels to be computed by rows.
        m_images = network_input(batchOf(32, 256).pixels, at::kFloat);
    }

    void predictionMatchesThePlainGraph() {
        const at::NoGradGuard noGrad;
        const Tensors levels = PlainBody(*m_network, false).forward(m_images.to(at::kDouble));
        PlainDecoder decoder(m_network->decoder(), m_network->config().decoder, false);
        Constants constants;
        Pass pass{.constants = &constants};
        VERIFY_CLOSE(resultOf(m_network->forward(m_images, pass)),
                     at::cat(decoder.forward(levels, queries), 2), 1e-4);
    }

    void gradientsMatchThePlainGraph() {
        PlainBody body(*m_network, true);
        PlainDecoder decoder(m_network->decoder(), m_network->config().decoder, true);
        const Tensor expected =
            at::cat(decoder.forward(body.forward(m_images.to(at::kDouble)), queries), 2);
        Pass pass{.training = true};
        const Tensor actual = resultOf(m_network->forward(m_images, pass));
        VERIFY_CLOSE(actual, expected, 1e-4);

        Tensors own;
        Tensors exact;
        for (const auto& parameter : m_network->named_parameters()) {
            if (parameter.key().starts_with("decoder."))
                continue;
            own.push_back(parameter.value());
            exact.push_back(body.weights.at(parameter.key()));
        }
        const Tensor upstream = at::randn_like(actual);
        const Tensors found = gradients(actual, own, upstream);
        const Tensors wanted = gradients(expected, exact, upstream);
        for (size_t i = 0; i < found.size(); ++i)
            if (wanted[i].abs().max().item<double>() > 1e-9) // not a bias that a norm removes
                VERIFY_CLOSE(found[i], wanted[i], 2e-3);
    }

    void foldedBackbonesEqualUnfoldedOnes() {
        for (const char* model : {"dinov2-detr", "mobile-detr", "fvrt-detr-n", "rt-detr-r18",
                                  "resnet-50+bi-fpn", "mamba-t+hs-fpn"}) {
            at::manual_seed(2);
            const Network network({model, {"apple", "pear"}, 64, queries});
            shake(network);
            const auto best = [&](Pass pass) {
                return network.forward(m_images, pass).selected.logits.amax(2).amax(1);
            };
            const Tensor expected = best({});
            const at::NoGradGuard noGrad;
            Constants exact;
            VERIFY_CLOSE(best({.constants = &exact}), expected, 1e-4);
            Constants narrow;
            if (ops::has_bfloat16_products())
                VERIFY_CLOSE(best({.constants = &narrow, .products = at::kBFloat16}), expected,
                             3e-2);
        }
    }

private:
    std::unique_ptr<Network> m_network;
    Tensor m_images;
};

QTEST_GUILESS_MAIN(TestFastPath)
#include "test_fast_path.moc"
