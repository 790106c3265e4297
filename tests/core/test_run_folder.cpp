#include "dataset/core/files.h"
#include "dataset/core/run_events.h"
#include "tests/support/sandbox.h"

#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

using Kind = RunEvent::Kind;

Manifest smallManifest() {
    const std::vector<RunImage> images{{"images/1.jpg",
                                        "果园/a.jpg",
                                        "\"" + std::string(40, '['),
                                        200,
                                        100,
                                        {{1, {1.5, 2, 30, 40}}}}};
    return {resolveOptions({.minutes = 1.5, .seed = 4}, images), {"apple", "pear"}, images, {}, 2};
}

} // namespace

class TestRunFolder : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void manifestSurvivesARoundTrip() {
        const Sandbox sandbox;
        const RunFolder run(toPath(sandbox.path()));
        run.writeManifest(smallManifest());
        QVERIFY(run.readManifest() == smallManifest());
    }

    void badManifestsAreRefusedByName() {
        const Sandbox sandbox;
        const RunFolder run(toPath(sandbox.path()));
        Manifest manifest = smallManifest();
        manifest.training[0].objects[0].label = 2;
        run.writeManifest(manifest);
        QVERIFY(
            failureOf([&] { run.readManifest(); }).contains("a.jpg has a box of unknown class 2"));
        sandbox.write(RunFolder::manifestName, R"({"format": 2})");
        QVERIFY(failureOf([&] { run.readManifest(); }).contains("newer"));
        sandbox.write(RunFolder::manifestName, QByteArray(100000, '['));
        QVERIFY(failureOf([&] { run.readManifest(); }).contains("nested deeper"));
    }

    void thePapersRecipeAndPartsFillInTheOptions() {
        const TrainOptions options = resolveOptions(
            {.model = "fvrt-detr-b", .seed = 3, .recipe = "paper", .encoder = "bi-fpn"}, {});
        QVERIFY(options == TrainOptions({.model = "mamba-b+bi-fpn",
                                         .epochs = 200,
                                         .size = 640,
                                         .batch = 8,
                                         .queries = 300,
                                         .learningRate = 1e-4,
                                         .seed = 3,
                                         .recipe = "paper"}));
        QCOMPARE(modelOf({.backbone = "resnet-34", .encoder = "hybrid"}).name, "rt-detr-r34");
        QVERIFY(failureOf([] { checkOptions({.encoder = "hybrid"}); }).contains("both"));
    }

    void smallFruitGetALargerInput() {
        const auto sizeFor = [](double side) {
            return resolveOptions({}, {{"", "", "", 1000, 1000, {{0, {0, 0, side, side}}}}}).size;
        };
        QCOMPARE(sizeFor(300), 256);
        QCOMPARE(sizeFor(65), 448);
        QCOMPARE(sizeFor(5), 512);
    }

    void followerTellsDeathFromWorkAndRewindsOnResume() {
        const Sandbox sandbox;
        const RunFolder run(toPath(sandbox.path()));
        RunFollower follower(run);
        QVERIFY(!follower.refresh());
        {
            const FileLock lock(run.lockPath());
            QVERIFY(!FileLock(run.lockPath()).acquired());
            appendEvent(run, {Kind::Started});
            appendEvent(run, {Kind::Progress, 10, 1, 0.1, 5, 9.0});
            appendEvent(run, {Kind::Progress, 20, 2, 0.2, 10, 8.0});
            QVERIFY(follower.refresh());
            QCOMPARE(follower.state(), RunState::Running);
            QCOMPARE(follower.secondsLeft(), 40.0);
        }
        sandbox.write("events.jsonl", sandbox.read("events.jsonl") + "{\"event\":\"prog");
        follower.refresh();
        QCOMPARE(follower.state(), RunState::Died);

        appendEvent(run, {Kind::Started, 10});
        appendEvent(run, {Kind::Finished, 11});
        follower.refresh();
        QCOMPARE(follower.state(), RunState::Finished);
        QCOMPARE(follower.losses().size(), 1U);
    }
};

QTEST_GUILESS_MAIN(TestRunFolder)
#include "test_run_folder.moc"
