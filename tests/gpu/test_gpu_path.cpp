// Takes training and prediction through the code that a GPU uses, on the simulated device.
#include "model/data/loader.h"
#include "model/detector.h"
#include "model/device/gpu.h"
#include "model/loss/loss.h"
#include "model/train/learner.h"
#include "tests/gpu/simulated_device.h"
#include "tests/model/tensors.h"
#include "tests/support/sandbox.h"

using namespace fvrt;
using namespace fvrt::test;

namespace {

Lesson lessonFor(const std::string& model, int64_t batch) {
    return {{model, {"apple", "pear", "plum"}, 64, 12}, recipe_for(model), 1e-3, batch};
}

Batch someBatch(int64_t images) {
    at::manual_seed(2);
    Batch batch{at::randint(256, {images, 64, 64, 3}, at::kByte), {}};
    for (int image = 0; image < images; ++image)
        batch.targets.push_back(
            {{image % 3, {0.1, 0.1 + 0.1 * image, 0.5, 0.7}}, {2, {0.6, 0.5, 0.9, 0.8}}});
    return batch;
}

Compute simulatedIn(at::ScalarType type) {
    return {simulated::device(), type, "Simulated"};
}

Tensor flat(const Network& network) {
    return at::cat(c10::fmap(network.parameters(),
                             [](const Tensor& t) { return t.detach().flatten(); }))
        .cpu();
}

double cosine(const Tensor& a, const Tensor& b) {
    return at::cosine_similarity(a.cpu(), b.cpu(), 0).item<double>();
}

} // namespace

class TestGpuPath : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void initTestCase() { load_gpu(); }
    void cleanup() { simulated::usage().limit = int64_t{80} << 30; }

    void devicesAreCheckedOnFirstUse() {
        const Compute first = open_device("auto", "auto");
        QCOMPARE(QString::fromStdString(first.name + first.notice), "Simulated, bfloat16");
        QCOMPARE(open_device("2", "auto").type, at::kFloat);
        QVERIFY(open_device("cpu", "auto").device.is_cpu());
        const auto refusal = [](const char* device) {
            return failureOf([&] { open_device(device, "auto"); });
        };
        QVERIFY(refusal("3").startsWith(
            "GPU 3 (Faulty) cannot be used. It failed the check of its kernels: CARAFE"));
        QVERIFY(refusal("4").contains("older than compute capability 7.5"));
        QVERIFY(refusal("5").contains("GPUs on this machine: 5"));

        simulated::usage().limit = 1000;
        const Compute instead = open_device("auto", "auto");
        QVERIFY(instead.device.is_cpu());
        QVERIFY(QString::fromStdString(instead.notice).contains("Close other programs"));
    }

    void anUpdateEqualsTheCpusAndWaitsOnce() {
        for (const char* model : {"fvrt-detr-n", "fvrt-detr-t"}) {
            Team team;
            Learner host(lessonFor(model, 2), {}, team, 1);
            Learner device(lessonFor(model, 2), simulatedIn(at::kFloat), team, 1);
            const Tensor before = flat(host.average());
            host.update(someBatch(2), 0, 0.5);
            const int64_t waits = simulated::usage().waits;
            device.update(someBatch(2), 0, 0.5);
            QVERIFY(device.take_losses(false).empty());
            QCOMPARE(simulated::usage().waits - waits, 1);
            VERIFY_CLOSE(at::tensor(device.take_losses(true)), at::tensor(host.take_losses(true)),
                         1e-4);
            VERIFY_CLOSE(device.gradients().whole(), host.gradients().whole(), 2e-3);
            const char* statistics = "backbone.sppf.fuse.bn.running_var";
            VERIFY_CLOSE(state_of(device.average()).at(statistics),
                         state_of(host.average()).at(statistics), 1e-3);
            QCOMPARE_GT(cosine(flat(device.average()) - before, flat(host.average()) - before),
                        0.99);
        }
    }

    void bfloat16FollowsFloat32() {
        for (const char* model : {"fvrt-detr-n", "fvrt-detr-t"}) {
            Team team;
            Learner host(lessonFor(model, 2), {}, team, 1);
            Learner device(lessonFor(model, 2), simulatedIn(at::kBFloat16), team, 1);
            host.update(someBatch(2), 0, 0.5);
            device.update(someBatch(2), 0, 0.5);
            const double agreement = cosine(device.gradients().whole(), host.gradients().whole());
            qInfo("cosine of %s's gradients: %.3f", model, agreement);
            QCOMPARE_GT(agreement, 0.85);
            // The next update's wait brings this one's loss.
            device.update({someBatch(2).pixels, Targets(2)}, 1, 0.5);
            VERIFY_CLOSE(at::tensor(device.take_losses(false)), at::tensor(host.take_losses(true)),
                         0.05);
            QCOMPARE_GT(device.take_losses(true).at(0), 0);
        }
    }

    void theOtherNetworksTrainAndAreRecordedInBfloat16() {
        for (const char* model : {"dinov2-detr", "mobile-detr", "rt-detr-r18", "resnet-18+bi-fpn",
                                  "resnet-18+hs-fpn"}) {
            Team team;
            Learner learner(lessonFor(model, 2), simulatedIn(at::kBFloat16), team, 1);
            const int64_t waits = simulated::usage().waits;
            learner.update(someBatch(2), 0, 0.5);
            QCOMPARE(simulated::usage().waits - waits, 1);
            QCOMPARE_GT(learner.take_losses(true).at(0), 0);
            QVERIFY(!Detector(learner.average(), simulatedIn(at::kBFloat16), true)
                         .detect(someBatch(1).pixels)
                         .at(0)
                         .empty());
        }
    }

    void aRecordedDetectorEqualsTheCpus() {
        for (const char* model : {"fvrt-detr-n", "fvrt-detr-t"}) {
            const Network network(lessonFor(model, 1).card);
            shake(network);
            const Tensor pixels = someBatch(2).pixels;
            const auto expected = Detector(network, {}, false).detect(pixels);
            network.move_to(simulated::device());
            Detector detector(network, simulatedIn(at::kFloat), true);
            for (const int image : {0, 1}) {
                const std::vector<Detection> found =
                    detector.detect(pixels.narrow(0, image, 1)).at(0);
                QCOMPARE(found.size(), expected[image].size());
                QCOMPARE_LT(std::abs(found.at(0).score - expected[image][0].score), 1e-4);
                QCOMPARE_GT(iou(found[0].box, expected[image][0].box), 0.999);
            }
            const auto narrow = Detector(network, simulatedIn(at::kBFloat16), true).detect(pixels);
            QCOMPARE_LT(std::abs(narrow[0].at(0).score / expected[0][0].score - 1), 0.1);
        }
    }

    void aBatchTooLargeForMemoryIsTakenInParts() {
        Lesson lesson = lessonFor("fvrt-detr-n", 4);
        lesson.recipe.frozen_norms = true;
        Team team;
        Learner host(lesson, {}, team, 1);
        host.update(someBatch(4), 0, 0.5);
        Learner device(lesson, simulatedIn(at::kFloat), team, 1);
        simulated::Usage& usage = simulated::usage();
        usage.peak = 0;
        device.update(someBatch(4), 0, 0);
        usage.limit = usage.peak - 1;
        device.update(someBatch(4), 1, 0.5);
        QCOMPARE(device.images_at_once(), 2);
        QCOMPARE_GT(cosine(device.gradients().whole(), host.gradients().whole()), 0.95);

        usage.limit = usage.bytes + 100000;
        try {
            device.update(someBatch(4), 2, 0.5);
            QFAIL("One image cannot fit.");
        } catch (const std::exception& error) {
            QVERIFY(reason_of(error).starts_with("The GPU ran out of memory."));
        }
    }

    void batchesMadeAheadEqualThoseMadeOnDemand() {
        const Sandbox folder;
        std::vector<RunImage> images;
        for (const Qt::GlobalColor colour : {Qt::red, Qt::green, Qt::blue}) {
            QImage image(64, 64, QImage::Format_RGB32);
            image.fill(colour);
            images.push_back(
                {std::to_string(colour) + ".jpg", "", "", 64, 64, {{0, {8, 8, 40, 50}}}});
            image.save(folder.path(images.back().file.c_str()));
        }
        const ImageSource source(toPath(folder.path()), images, 64);
        const auto from = [](int64_t first) {
            return [first](int64_t step) { return std::pair(4 * step + first, 4 * step + 4); };
        };
        Loader whole(source, 1, from(0), at::kCPU, 0);
        Loader ahead(source, 1, from(2), simulated::device(), 3);
        Crew crew(1, 1);
        for (const int64_t step : {0, 1, 2, 3, 9, 10}) {
            const Augmentation augmentation{.mosaic = step < 2 ? 1.0 : 0.0};
            const Batch expected = whole.take(step, augmentation, crew);
            const Batch found = ahead.take(step, augmentation, crew);
            QVERIFY(found.pixels.equal(expected.pixels.slice(0, 2)));
            QVERIFY(found.targets == Targets(expected.targets.begin() + 2, expected.targets.end()));
        }
    }
};

QTEST_GUILESS_MAIN(TestGpuPath)
#include "test_gpu_path.moc"
