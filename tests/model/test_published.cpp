#include "dataset/core/files.h"
#include "dataset/core/json.h"
#include "dataset/jobs/hub.h"
#include "model/train/checkpoint.h"
#include "model/train/start.h"
#include "tests/model/tensors.h"
#include "tests/support/sandbox.h"

#include <regex>

using namespace fvrt;
using namespace fvrt::test;

namespace {

/// The rule of fixtures/rt-detr/make.py.
Tensor drawn(const std::string& name, const std::vector<int64_t>& shape) {
    const Tensor noise = at::rand(shape) * 2 - 1;
    if (shape.size() > 1)
        return noise * std::sqrt(3.0 / static_cast<double>(noise[0].numel()));
    return noise * 0.2 + (name.ends_with("weight") || name.ends_with("running_var") ? 1 : 0);
}

/// An RT-DETR as `transformers` saved it, and what it gave for `image`.
struct Saved {
    explicit Saved(const QString& size)
        : facts(
              parseJson(readFile(toPath(fixture("fixtures/rt-detr/" + size + ".json")), 1 << 20))) {
        at::manual_seed(0);
        for (const auto& [name, shape] : facts["shapes"].items())
            tensors[name] = drawn(name, shape);
        image = at::rand({1, 160, 224, 3});
    }

    std::filesystem::path write() const {
        folder.write("config.json", QByteArray::fromStdString(facts["config"].dump()));
        write_safetensors(toPath(folder.path("model.safetensors")), {tensors, {}});
        return toPath(folder.path());
    }

    /// Near-ties reorder the queries, so each of theirs is compared with the nearest of ours.
    double distance() const {
        const at::NoGradGuard noGrad;
        Pass pass;
        const Predictions last = load_model(write())->forward(image, pass).layers.back();
        const Tensor ours = at::cat({last.logits, last.boxes}, 2)[0];
        Tensors nearest;
        for (const Json& row : facts["queries"])
            nearest.push_back(
                (ours - at::tensor(row.get<std::vector<float>>())).abs().amax(1).min());
        return at::stack(nearest).max().item<double>();
    }

    Sandbox folder;
    Json facts;
    NamedTensors tensors;
    Tensor image;
};

/// A model's published weights, or why they cannot be had.
struct Download {
    explicit Download(const char* model) {
        failure = failureOf([&] {
            const auto goOn = [](int, int) { return true; };
            folder = toPath(Hub::fetch(modelSpec(model).pretrained.c_str(), goOn).value_or(""));
        });
    }

    Sandbox cache;
    std::filesystem::path folder;
    QString failure;
};

} // namespace

class TestPublished : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void rtDetrMatchesTransformers() {
        for (const char* size : {"r18", "r101"})
            QCOMPARE_LT(Saved(size).distance(), 2e-3);
    }

    void mobileNetMatchesTimm() {
        const Download weights("mobile-detr");
        if (!weights.failure.isEmpty())
            QSKIP(qPrintable(weights.failure));
        Network network({"mobile-detr", {"apple"}, 64, 20});
        QCOMPARE(start_from(weights.folder, network), "");
        QVERIFY(failureOf([&] { load_model(weights.folder); }).contains("detect nothing"));
        at::manual_seed(0);
        Pass pass;
        const Tensors maps = network.backbone().forward(at::rand({1, 64, 96, 3}), pass);
        // The sum of value[i] cos(i) over each of timm's feature maps for the same image.
        const std::array expected{-1.2513, -51.0038, 16.5474, -20.9189, 0.41};
        for (size_t level = 0; level < expected.size(); ++level) {
            const Tensor values = maps.at(level).flatten();
            QCOMPARE_LT(
                std::abs(values.dot(at::arange(values.numel(), at::kFloat).cos()).item<double>() -
                         expected[level]),
                0.003);
        }
    }

    void dinoMatchesTransformers() {
        const Download weights("dinov2-detr");
        if (!weights.failure.isEmpty())
            QSKIP(qPrintable(weights.failure));
        Network network({"dinov2-detr", {"apple"}, 64, 20});
        QCOMPARE(start_from(weights.folder, network), "");
        at::manual_seed(0);
        Pass pass;
        const Tensor rows = network.dino()->forward(at::rand({2, 64, 96, 3}), pass).flatten(1);
        // The sum of value[i] cos(i) over Dinov2Model's patch tokens, for each of the same images.
        const Tensor sums = rows.mv(at::arange(rows.size(1), at::kFloat).cos());
        VERIFY_CLOSE(sums, at::tensor({-62.8716F, -102.4424F}), 1e-3);
    }

    void theOtherSpellingOfItsNamesLoadsToo() {
        Saved saved("r18");
        NamedTensors respelt;
        for (auto [name, tensor] : saved.tensors) {
            std::string other = name;
            for (const auto& [from, to] : {std::pair{"out_proj", "o_proj"},
                                           {"\\.fc", ".mlp.fc"},
                                           {"^model.encoder.encoder", "model.encoder.aifi"},
                                           {"^model.decoder.(class|bbox)_embed", "$1_embed"}})
                other = std::regex_replace(other, std::regex(from), to);
            respelt[other] = tensor;
        }
        saved.tensors = respelt;
        QCOMPARE_LT(saved.distance(), 2e-3);
    }

    void mismatchedWeightsAreRefusedByName() {
        Saved saved("r18");
        const auto refusal = [&] { return failureOf([&] { load_model(saved.write()); }); };
        saved.tensors.erase("model.enc_output.1.bias");
        QCOMPARE(refusal(), saved.folder.path() +
                                ": its weights do not fit the model at decoder.token_norm.bias");
        saved.facts["config"]["decoder_method"] = "discrete";
        QVERIFY(refusal().contains("config.json: decoder_method is \"discrete\""));
        saved.facts["config"]["model_type"] = "yolos";
        QVERIFY(refusal().contains("the model is yolos"));
    }

    void anotherModelTakesThePartsThatItShares() {
        Saved saved("r18");
        saved.facts["config"]["id2label"]["3"] = "apple";
        const std::filesystem::path path = saved.write();
        const auto started = [&](const char* model) {
            Network network({model, {"Pear", "Apple"}, 64, 20});
            start_from(path, network);
            return state_of(network);
        };
        const NamedTensors t = started("fvrt-detr-t");
        QVERIFY(t.at("decoder.layer_2.query.weight")
                    .equal(saved.tensors.at("model.decoder.layers.2.self_attn.q_proj.weight")));
        QVERIFY(t.at("decoder.class_head_1.weight")[1].equal(
            saved.tensors.at("model.decoder.class_embed.1.weight")[3]));
        QVERIFY(started("resnet-18+hs-fpn")
                    .at("backbone.stem_0.conv.weight")
                    .equal(saved.tensors.at(
                        "model.backbone.model.embedder.embedder.0.convolution.weight")));
        QVERIFY(failureOf([&] { started("fvrt-detr-n"); }).contains("shares no part"));
    }
};

QTEST_GUILESS_MAIN(TestPublished)
#include "test_published.moc"
