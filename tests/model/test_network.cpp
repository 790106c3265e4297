#include "dataset/core/models.h"
#include "model/detector.h"
#include "model/loss/loss.h"
#include "model/nn/blocks.h"
#include "model/train/checkpoint.h"
#include "model/train/optimizer.h"
#include "model/train/start.h"
#include "tests/model/tensors.h"
#include "tests/support/sandbox.h"

#include <QRandomGenerator>
#include <dlfcn.h>

using namespace fvrt;
using namespace fvrt::test;

namespace {

Targets someTargets() {
    return {
        {{0, {0.1, 0.1, 0.5, 0.6}}, {2, {0.6, 0.5, 0.9, 0.8}}}, {}, {{1, {0.2, 0.3, 0.4, 0.9}}}};
}

ModelCard cardOf(const std::string& model) {
    return {model, {"apple", "pear", "plum"}, 64, 20};
}

template <typename Forward>
void compareBlock(const NamedTensors& reference, const std::string& prefix, const Module& block,
                  const Forward& forward) {
    restore(state_of(block), reference, prefix + "state/");
    const auto map = [&](const char* name) {
        return reference.at(prefix + name).permute({0, 2, 3, 1});
    };
    Tensors inputs{map("input").clone().requires_grad_()};
    Tensors expected{map("input_grad")};
    for (const auto& parameter : block.named_parameters()) {
        inputs.push_back(parameter.value());
        expected.push_back(reference.at(prefix + "grad/" + parameter.key()));
    }
    Pass pass;
    const Tensor output = forward(inputs[0], pass);
    VERIFY_CLOSE(output, map("output"), 2e-5);
    const Tensors actual = gradients(output, inputs, map("output_grad"));
    for (size_t i = 0; i < actual.size(); ++i)
        VERIFY_CLOSE(actual[i], expected[i], 1e-4);
}

double cheapestByTrial(const std::vector<double>& costs, int rows, int columns) {
    std::vector<int> order(std::max(rows, columns));
    std::iota(order.begin(), order.end(), 0);
    double best = std::numeric_limits<double>::infinity();
    do {
        double sum = 0;
        for (int row = 0; row < rows; ++row)
            sum += order[row] < columns ? costs[row * columns + order[row]] : 0;
        best = std::min(best, sum);
    } while (std::ranges::next_permutation(order).found);
    return best;
}

} // namespace

class TestNetwork : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void init() { at::manual_seed(6); }

    void blocksMatchTheReference() {
        const QString path = referenceData("blocks/blocks.safetensors");
        if (path.isEmpty())
            QSKIP("The reference values of the blocks are not present.");
        const NamedTensors reference = read_safetensors(toPath(path)).tensors;
        const Stem stem(16);
        compareBlock(reference, "stem/", stem,
                     [&](const Tensor& x, Pass& pass) { return stem.forward(x, pass).second; });
        const Merge merge(8, 16);
        compareBlock(reference, "merge/", merge,
                     [&](const Tensor& x, Pass& pass) { return merge.forward(x, pass); });
        const Odss odss({20, 20});
        compareBlock(reference, "odss/", odss,
                     [&](const Tensor& x, Pass& pass) { return odss.forward(x, pass); });
    }

    void backbonesHaveThePapersSizes() {
        for (const auto& [model, expected] :
             {std::pair<const char*, int64_t>{"fvrt-detr-t", 2850384},
              {"fvrt-detr-b", 10694648},
              {"fvrt-detr-l", 33586416}}) {
            int64_t count = 0;
            for (const Tensor& parameter :
                 mamba_backbone(network_config(model).backbone)->parameters())
                count += parameter.numel();
            QCOMPARE(count, expected);
        }
    }

    void everyParameterGetsAFiniteGradient() {
        for (const char* model :
             {"dinov2-detr", "mobile-detr", "fvrt-detr-n", "fvrt-detr-t", "mamba-t+hybrid",
              "mamba-t+bi-fpn", "mamba-t+hs-fpn", "resnet-18+mdff", "resnet-50+pa-fpn"}) {
            const Network network(cardOf(model));
            shake(network); // heads that start at zero block the flow
            Pass pass{.training = true};
            Random random(0, Random::Use::Denoising, 0);
            const Tensor loss =
                training_loss(network, at::rand({3, 64, 96, 3}), someTargets(), pass, random)
                    .total();
            for (const Tensor& gradient : gradients(loss, network.parameters(), at::ones({})))
                QVERIFY(gradient.isfinite().all().item<bool>() && gradient.any().item<bool>());
            QVERIFY(training_loss(network, at::rand({2, 64, 64, 3}), {{}, {}}, pass, random)
                        .total()
                        .item<double>() > 0);
        }
    }

    void whatIsCachedForOneShapeDoesNotServeItsTranspose() {
        for (const char* model : {"dinov2-detr", "fvrt-detr-t", "rt-detr-r18"}) {
            const auto found = [&](bool afterTheOther) {
                at::manual_seed(1);
                const Network network(cardOf(model));
                const Tensor pixels = at::randint(256, {1, 64, 96, 3}, at::kByte);
                Detector detector(network, {}, false);
                if (afterTheOther)
                    detector.detect(pixels.transpose(1, 2).contiguous());
                return detector.detect(pixels).at(0);
            };
            const std::vector<Detection> alone = found(false);
            QVERIFY(!alone.empty() && found(true) == alone);
        }
    }

    void denoisingQueriesAreHiddenFromTheOthers() {
        const Network network(cardOf("fvrt-detr-t"));
        Random random(0, Random::Use::Denoising, 0);
        DenoisingQueries noisy = make_denoising(someTargets(), 3, random, at::kCPU).value();
        QCOMPARE(noisy.groups, 50);
        QCOMPARE(noisy.labels.size(1), 200);
        const Tensor images = at::rand({3, 64, 64, 3});
        Pass pass{.training = true};
        const DecoderOutput with = network.forward(images, pass, &noisy);
        VERIFY_CLOSE(with.layers.back().logits, network.forward(images, pass).layers.back().logits,
                     1e-5);

        noisy.boxes = noisy.boxes.clone();
        noisy.boxes.slice(1, 4).fill_(0.3); // all groups but the first
        VERIFY_CLOSE(network.forward(images, pass, &noisy).denoised.back().logits.slice(1, 0, 4),
                     with.denoised.back().logits.slice(1, 0, 4), 1e-5);
    }

    void onlyTheSmallModelsDropRepeats() {
        for (const char* model : {"fvrt-detr-n", "fvrt-detr-t"}) {
            const Network network(cardOf(model));
            state_of(network).at("decoder.box_head_tokens.layer_2.bias").slice(0, 2).fill_(6);
            const std::vector<Detection> found =
                Detector(network, {}, false)
                    .detect(at::full({1, 128, 128, 3}, 99, at::kByte))
                    .at(0);
            double most = 0;
            for (size_t i = 0; i < found.size(); ++i)
                for (size_t j = 0; j < i; ++j)
                    if (found[i].label == found[j].label)
                        most = std::max(most, iou(found[i].box, found[j].box));
            QVERIFY(!found.empty() && found.size() <= 20);
            QCOMPARE(most <= 0.6, modelSpec(model).small());
        }
    }

    void lossesMatchValuesWorkedByHand() {
        const Tensor a = tensor_of({{0, 0, 2, 2}, {0, 0, 1, 1}, {0, 0, 4, 4}});
        const Tensor b = tensor_of({{1, 1, 3, 3}, {2, 0, 3, 1}, {1, 1, 2, 2}});
        VERIFY_CLOSE(giou_loss(a, b),
                     at::tensor({1 - 1.0 / 7 + 2.0 / 9, 1 + 1.0 / 3, 1 - 1.0 / 16}), 1e-6);
        // At p = 0.5 every cross-entropy is ln 2: the positive weighs q, the negative 0.75 p^2.
        VERIFY_CLOSE(
            varifocal_loss(at::zeros({2}), at::tensor({0.8F, 0.0F}), at::tensor({1.0F, 0.0F})),
            at::scalar_tensor((0.8 + 0.75 * 0.25) * std::log(2)), 1e-6);
    }

    void assignmentIsOptimalAndSurvivesNan() {
        QRandomGenerator random(8);
        for (int trial = 0; trial < 200; ++trial) {
            const int rows = random.bounded(1, 7);
            const int columns = random.bounded(1, 7);
            std::vector<double> costs(static_cast<size_t>(rows) * columns);
            std::ranges::generate(costs, [&] { return random.bounded(-5, 6); });
            const std::vector<int64_t> chosen = solve_assignment(costs, rows, columns);
            double sum = 0;
            for (int64_t row = 0; row < rows; ++row)
                sum += chosen[row] >= 0 ? costs[row * columns + chosen[row]] : 0;
            QCOMPARE(sum, cheapestByTrial(costs, rows, columns));
        }
        const double nan = std::nan("");
        QCOMPARE(solve_assignment(std::vector{nan, 1.0, nan, nan}, 2, 2),
                 (std::vector<int64_t>{1, 0}));
    }

    void adamWMovesEachWeightByTheRateAtFirst() {
        const Linear layer(6, 5);
        Optimizer optimizer(layer, {.weight_decay = 0.5});
        Crew crew(1, 1);
        Team team;
        Gradients sums(layer.parameters(), team);
        const auto step = [&](const Tensors& values) {
            sums.clear();
            sums.add(values);
            return optimizer.step(sums, at::ones({}), 0, 0.1, crew).item<bool>();
        };
        const Tensor& weight = layer.weight();
        const Tensor before = weight.detach().clone();
        const Tensor gradient = at::randn({6, 5}).t(); // strided, which the fused update misreads
        QVERIFY(!step({gradient, at::full({5}, std::nan(""))}));
        QVERIFY(weight.equal(before));
        QVERIFY(step({gradient, at::ones({5})}));
        VERIFY_CLOSE(weight, before * 0.95 - 0.1 * gradient.sign(), 1e-3);
    }

    void thePapersRecipeGrowsToBatchesOf64() {
        const Recipe recipe = paper_recipe(8);
        const auto batchesIn = [&](int64_t step) {
            return recipe.batches_before(step + 1) - recipe.batches_before(step);
        };
        QCOMPARE(batchesIn(0), 1);
        QCOMPARE(batchesIn(5000), 8);
        int64_t halfway = 0;
        for (; recipe.batches_before(halfway) < 1000; ++halfway)
            QVERIFY(batchesIn(halfway) <= batchesIn(halfway + 1));
        QCOMPARE(batchesIn(halfway), 5);
        QCOMPARE_LT(std::abs(recipe.rate(halfway, 0) - 0.5), 0.01);
        QCOMPARE(recipe.rate(5000, 1), 0.01);
    }

    void muonEvensOutSingularValues() {
        const Tensor values =
            at::linalg_svdvals(orthogonalised(at::randn({40, 12}) * at::arange(1, 13)));
        QVERIFY(values.min().item<double>() > 0.6 && values.max().item<double>() < 1.25);
    }

    void savedModelsLoadAndCarryClassesByName() {
        const Sandbox sandbox;
        const std::filesystem::path path = toPath(sandbox.path("m.safetensors"));
        const Network saved(cardOf("fvrt-detr-n"));
        write_safetensors(path, model_file(saved));
        const Tensor pixels = at::randint(256, {1, 64, 64, 3}, at::kByte);
        QVERIFY(Detector(*load_model(path), {}, false).detect(pixels) ==
                Detector(saved, {}, false).detect(pixels));

        Network next({"fvrt-detr-n", {"kiwi", "apple"}, 64, 20});
        start_from(path, next);
        const char* head = "decoder.class_head_tokens.weight";
        QVERIFY(state_of(next).at(head)[1].equal(state_of(saved).at(head)[0]));

        sandbox.write("m.safetensors", sandbox.read("m.safetensors").chopped(10));
        QVERIFY(
            failureOf([&] { load_model(path); }).contains("m.safetensors: the file is cut short"));
    }

    void matrixProductsAreNotServedByTheReferenceBlas() {
        Dl_info library{};
        QVERIFY(dladdr(dlsym(RTLD_DEFAULT, "sgemm_"), &library) != 0);
        QVERIFY2(!QString(library.dli_fname).contains("libblas"), library.dli_fname);
    }
};

QTEST_GUILESS_MAIN(TestNetwork)
#include "test_network.moc"
