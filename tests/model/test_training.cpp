#include "model/data/augment.h"
#include "model/detector.h"
#include "model/loss/loss.h"

#include "model/train/learner.h"
#include "tests/model/runs.h"

#include "tests/model/tensors.h"

#include <opencv2/core.hpp>

using namespace fvrt;
using namespace fvrt::test;

namespace {

Lesson lessonFor(const std::string& model, int64_t batch) {
    return {{model, {"apple"}, 64, 20}, recipe_for(model), 1e-3, batch};
}

Batch noise(int64_t images) {
    return {at::randint(256, {images, 64, 64, 3}, at::kByte),
            Targets(images, {{0, {0.2, 0.2, 0.6, 0.7}}})};
}

bool addFourPhotographs(const Sandbox& folder) {
    const QString produce = referenceData("produce");
    if (produce.isEmpty())
        return false;
    QFile::copy(produce + "/classes.txt", folder.path("classes.txt"));
    const QStringList names = QDir(produce + "/images/train").entryList({"web_*"});
    for (int i = 0; i < 4; ++i) {
        const QString& name = names[i * names.size() / 4];
        const QString labels = withoutSuffix(name) + ".txt";
        QFile::copy(produce + "/images/train/" + name, folder.path(name));
        QFile::copy(produce + "/labels/train/" + labels, folder.path(labels));
    }
    return true;
}

} // namespace

class TestTraining : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aResumedRunEqualsAnUninterruptedOne() {
        const Sandbox folder;
        folder.addScenes(6);
        for (const char* model : {"mobile-detr", "fvrt-detr-n", "fvrt-detr-t"})
            verifyResuming(folder, model, "scratch");
    }

    void theLargerSizesTrain() {
        for (const char* model : {"fvrt-detr-b", "fvrt-detr-l"}) {
            Team team;
            Learner learner(lessonFor(model, 1), {}, team, 2);
            learner.update(noise(1), 0, 0);
            QCOMPARE_GT(learner.take_losses(true).at(0), 0);
        }
    }

    void accumulatedBatchesAddUp() {
        const Batch batch = noise(4);
        const auto gradient = [&](int64_t begin, int64_t end) {
            Lesson lesson = lessonFor("fvrt-detr-n", 2);
            lesson.recipe.clip_norm = 1e9;
            Team team;
            Learner learner(lesson, {}, team, 1);
            learner.update(
                {batch.pixels.slice(0, begin, end), Targets(end - begin, batch.targets[0])}, 0, 0);
            return learner.gradients().whole();
        };
        VERIFY_CLOSE(gradient(0, 4), gradient(0, 2) + gradient(2, 4), 1e-5);
    }

    void aStepThatIsNotFiniteChangesNothing() {
        Team team;
        Learner learner(lessonFor("fvrt-detr-n", 2), {}, team, 1);
        learner.update(noise(2), 0, 0);
        QCOMPARE_GT(learner.take_losses(true).at(0), 0);
        NamedTensors state = learner.training_state();
        state.at("raw/backbone.stem.conv2.weight").fill_(3e38);
        state.merge(state_of(learner.average()));
        NamedTensors before;
        for (const auto& [name, tensor] : state)
            before[name] = tensor.clone();
        learner.update(noise(2), 1, 0);
        QVERIFY(std::isnan(learner.take_losses(true).at(0)));
        for (const auto& [name, tensor] : state)
            QVERIFY2(tensor.equal(before.at(name)), name.c_str());
    }

    void aRunThatStaysNotFiniteEndsWithItsReason() {
        const Sandbox folder;
        folder.addScenes(2);
        const Sandbox weights;
        const TensorFile broken = model_file(Network(lessonFor("fvrt-detr-n", 2).card));
        broken.tensors.at("backbone.stem.conv2.weight").fill_(3e38);
        write_safetensors(toPath(weights.path("m.safetensors")), broken);
        const RunFolder run = prepare(folder, {.model = "fvrt-detr-n", .size = 64, .batch = 2},
                                      weights.path("m.safetensors"));
        QVERIFY(failureOf([&] { trainFor(run); }).startsWith("Training diverged"));
        QVERIFY(!std::filesystem::exists(run.modelPath()));
    }

    void imagesConfirmedAsEmptyTrainAsBackground() {
        const Sandbox folder;
        folder.addScenes(4, 1);
        for (const char* name : {"scene-1.txt", "scene-2.txt"})
            folder.write(name, "");
        const Manifest manifest =
            prepare(folder, {.model = "fvrt-detr-n", .size = 64}).readManifest();
        QVERIFY(manifest.training.size() == 3 && manifest.leftOut == 1);

        Team team;
        Learner learner(lessonFor("fvrt-detr-n", 2), {}, team, 1);
        const Batch empty{noise(2).pixels, Targets(2)};
        for (int step = 0; step < 20; ++step)
            learner.update(empty, step, 0.2);
        const std::vector<double> losses = learner.take_losses(true);
        QCOMPARE_LT(losses.back(), losses.front() / 2);
    }

    void moreObjectsThanQueriesGiveAWarning() {
        const Sandbox folder;
        folder.addScenes(2);
        const RunFollower log = trainFor(prepare(
            folder, {.model = "fvrt-detr-n", .epochs = 2, .size = 64, .batch = 2, .queries = 2}));
        QCOMPARE(log.state(), RunState::Finished);
        QVERIFY(QString::fromStdString(log.notices().at(0)).contains("queries"));
    }

    void augmentedBoxesStayOnTheirObjects() {
        const Sandbox folder;
        QImage image(96, 96, QImage::Format_RGB32);
        image.fill(Qt::black);
        for (int y = 30; y < 70; ++y)
            for (int x = 10; x < 40; ++x)
                image.setPixelColor(x, y, Qt::white);
        image.save(folder.path("a.jpg"), nullptr, 100);
        const ImageSource source(toPath(folder.path()),
                                 {{"a.jpg", "", "", 960, 960, {{0, {100, 300, 400, 700}}}}}, 96);
        size_t most = 0;
        for (int trial = 0; trial < 100; ++trial) {
            Random random(1, Random::Use::Augmentation, trial);
            const Sample sample = augmented(source, 0, {.mosaic = 0.7, .colour = 0}, random);
            most = std::max(most, sample.objects.size());
            for (const auto& [label, box] : sample.objects) {
                const cv::Rect inside(cv::Point(cvCeil(box.x1), cvCeil(box.y1)),
                                      cv::Point(cvFloor(box.x2), cvFloor(box.y2)));
                QCOMPARE_GT(cv::mean(sample.pixels(inside))[0], 215.0);
            }
        }
        QCOMPARE_GE(most, 3U);
    }

    void aFewRealPhotographsAreOverfitted() {
        const Sandbox folder;
        if (!addFourPhotographs(folder))
            QSKIP("The produce photographs are not present.");
        const RunFolder run = prepare(
            folder, {.model = "fvrt-detr-n", .epochs = 400, .size = 128, .batch = 4, .threads = 2});
        const double map50 = trainFor(run).scores().back().map50;
        qInfo("mAP50 on the four photographs: %.3f", map50);
        QCOMPARE_GT(map50, 0.9);
        QVERIFY(Runs::scores(run).onTrainingImages);
    }

    /// Without augmentation, which T needs many thousands of updates to see through.
    void thePapersLossOverfitsThemToo() {
        const Sandbox folder;
        if (!addFourPhotographs(folder))
            QSKIP("The produce photographs are not present.");
        const RunFolder run = prepare(folder, {.model = "fvrt-detr-t", .size = 64});
        const Manifest manifest = run.readManifest();
        const ImageSource source(run.root(), manifest.training, 64);
        std::vector<cv::Mat> pixels;
        Targets targets;
        for (size_t i = 0; i < source.size(); ++i) {
            const Sample sample = source.load(i);
            pixels.push_back(sample.pixels);
            for (Object& object : targets.emplace_back(sample.objects))
                object.box = object.box.scaled(1.0 / 64, 1.0 / 64);
        }
        const Tensor images = pixels_of(pixels);

        // Four images at this size leave BatchNorm 16 values, so prediction takes the batch's own
        // statistics.
        at::manual_seed(0);
        const Network network({"fvrt-detr-t", manifest.classes, 64, 30});
        const Recipe recipe = recipe_for("fvrt-detr-t");
        Optimizer optimizer(network, recipe);
        Team team;
        Gradients sums(network.parameters(), team);
        Crew crew(1, 2);
        constexpr int steps = 200;
        for (int step = 0; step < steps; ++step) {
            Pass pass{.training = true};
            Random random(0, Random::Use::Denoising, step);
            const Tensor loss =
                training_loss(network, network_input(images, at::kFloat), targets, pass, random)
                    .total();
            sums.clear();
            sums.add(sums.differentiate(loss, true));
            QVERIFY(optimizer
                        .step(sums, loss.detach(), step,
                              5e-4 * recipe.rate(step, 1.0 * step / steps), crew)
                        .item<bool>());
            for (const NormUpdate& update : pass.norm_updates) {
                update.running_mean.copy_(update.moments[0]);
                update.running_variance.copy_(update.moments[1]);
            }
        }
        std::vector<ScoredImage> scored;
        for (const std::vector<Detection>& detections : Detector(network, {}, false).detect(images))
            scored.push_back({truthsOf(targets[scored.size()]), detections});
        const double map50 = evaluate(scored, 15).averagePrecision(Scale::All, iou50).value();
        qInfo("mAP50 of T on the four photographs: %.3f", map50);
        QCOMPARE_GT(map50, 0.9);
    }
};

QTEST_GUILESS_MAIN(TestTraining)
#include "test_training.moc"
