#include "model/data/augment.h"
#include "model/data/batch.h"
#include "model/data/features.h"

#include "model/train/start.h"
#include "tests/model/runs.h"
#include "tests/model/tensors.h"

#include <QImage>

using namespace fvrt;
using namespace fvrt::test;

namespace {

/// Random weights in DINOv2's shape, as a start that detects nothing.
QString writeRandomDino(const Sandbox& folder) {
    at::manual_seed(3);
    const ModelCard card{"dinov2-detr", {}, 0, 0};
    write_safetensors(toPath(folder.path("dino.safetensors")),
                      {dino_state(Dino()), {{"fvrt_format", "1"}, {"card", cardLine(card)}}});
    return folder.path("dino.safetensors");
}

/// Makes the first three features the mean colour of their patch, standardised, over a hundred.
void showColours(const Dino& dino) {
    const NamedTensors state = state_of(dino);
    for (const auto& [name, tensor] : state)
        tensor.zero_();
    for (const int64_t colour : {0, 1, 2})
        state.at("patches.weight")[colour][colour].fill_(1.0 / (14 * 14));
    // These dominate the last norm, which is then all but linear.
    state.at("patches.bias").slice(0, 4, 194).fill_(100);
    state.at("patches.bias").slice(0, 194).fill_(-100);
    state.at("norm.weight").fill_(1);
}

} // namespace

class TestDino : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void keptFeaturesMoveWithThePixels() {
        const Sandbox folder;
        constexpr int side = 160;
        std::vector<RunImage> listed;
        for (const int blue : {0, 120, 240}) {
            QImage image(side, side, QImage::Format_RGB32);
            for (int y = 0; y < side; ++y)
                for (int x = 0; x < side; ++x)
                    image.setPixel(x, y, qRgb(x * 255 / side, y * 255 / side, blue));
            listed.push_back({std::to_string(blue) + ".jpg", "", "", side, side, {}});
            image.save(folder.path(listed.back().file.c_str()), nullptr, 100);
        }
        const Dino dino;
        showColours(dino);
        const auto before = folder.snapshot();
        const ImageSource images(toPath(folder.path()), listed, side);
        const FeatureSource features(images, dino, toPath(folder.path()));
        for (int trial = 0; trial < 30; ++trial) {
            Random random(1, Random::Use::Augmentation, trial);
            const Sample sample =
                augmented(images, trial % 3, {.mosaic = 0.6, .mixup = 0.3, .colour = 0}, random);
            Pass pass;
            const Tensor fresh =
                dino.forward(network_input(pixels_of({sample.pixels}), at::kFloat), pass)[0];
            const Tensor drawn = features.drawn(sample);
            // The fifth feature is 1 wherever images cover the whole cell.
            const Tensor covered = drawn.select(2, 4) > 0.999 * fresh.select(2, 4);
            const Tensor gaps = (drawn - fresh).narrow(2, 0, 3).index({covered}).abs() * 100;
            QCOMPARE_GT(gaps.size(0), 3);
            QCOMPARE_LT(gaps.mean().item<double>(), 0.05);
        }
        QCOMPARE(folder.snapshot(), before);
    }

    void aRunOnItResumesExactly() {
        const Sandbox folder;
        folder.addScenes(6);
        const Sandbox weights;
        verifyResuming(folder, "dinov2-detr", writeRandomDino(weights));
    }

    void everyModelOnItCarriesItUnchanged() {
        const Sandbox folder;
        folder.addScenes(3);
        const Sandbox weights;
        const QString start = writeRandomDino(weights);
        const auto trained = [&](const char* model, const QString& from) {
            const RunFolder run = prepare(folder, {.model = model, .epochs = 3, .size = 64}, from);
            trainFor(run);
            return fromPath(run.modelPath());
        };
        const QString second = trained("dinov2-detr", trained("dinov2-detr", start));
        const NamedTensors given = read_safetensors(toPath(start)).tensors;
        for (const auto& [name, tensor] : dino_state(*load_model(toPath(second))->dino()))
            QVERIFY2(tensor.equal(given.at(name)), name.c_str());
        for (const QString& from : {QString("scratch"), trained("fvrt-detr-n", second)})
            QVERIFY(failureOf([&] { trained("dinov2-detr", from); }).contains("never trains"));
    }
};

QTEST_GUILESS_MAIN(TestDino)
#include "test_dino.moc"
