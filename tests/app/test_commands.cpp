#include "tests/support/sandbox.h"

#include <QImage>
#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

class TestCommands : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void checkGivesEachCasesAnswer_data() {
        QTest::addColumn<QString>("name");
        for (const QString& name :
             QDir(fixture("cases")).entryList(QDir::Dirs | QDir::NoDotAndDotDot))
            QTest::newRow(qPrintable(name)) << name;
    }
    void checkGivesEachCasesAnswer() {
        QFETCH(QString, name);
        const Sandbox folder;
        folder.copyFrom(fixture("cases/" + name));
        const auto before = folder.snapshot();
        const Outcome outcome = runFvrt({"check", folder.path(), "--json"});
        QCOMPARE(folder.snapshot(), before);

        const QJsonObject expected = QJsonDocument::fromJson(folder.read("expected.json")).object();
        const QJsonObject images = outcome.json()["images"].toObject();
        QCOMPARE(images.keys(), expected["images"].toObject().keys());
        const auto boxesIn = [](const QJsonValue& list) {
            LabelBoxes boxes;
            for (const auto& box : list.toArray())
                boxes.push_back(
                    {{}, box.toObject()["label"].toString(), boxFromJson(box.toObject()["xyxy"])});
            return boxes;
        };
        for (const QString& image : images.keys())
            QVERIFY(sameInFile(boxesIn(images[image]), boxesIn(expected["images"][image]),
                               {8000, 8000}));
        const QJsonArray mentions = expected["problems_must_mention"].toArray();
        const QString problems = QJsonDocument(outcome.json()["problems"].toArray()).toJson();
        for (const auto& mention : mentions)
            QVERIFY(problems.contains(mention.toString()));
        QCOMPARE(outcome.status, mentions.isEmpty() ? 0 : 1);
    }

    void realYoloDatasetsGiveTheirCounts() {
        if (referenceData("wild").isEmpty())
            QSKIP("The real datasets are not present.");
        for (const auto& [name, boxes, val] : {std::tuple{"wild/phone-yolo", 62, 0},
                                               {"wild/roboflow-yolo", 19, 2},
                                               {"wild/roboflow-darknet", 15, 4},
                                               {"orchard", 2816, 34},
                                               {"produce", 3585, 282}}) {
            const Outcome outcome = runFvrt({"stats", referenceData(name), "--json"});
            QCOMPARE(outcome.err, "");
            QCOMPARE(outcome.json()["boxes"].toInt(), boxes);
            QCOMPARE(outcome.json()["val"].toInt(), val);
        }
    }

    void wrongUsageIsStatusTwo() {
        const Sandbox folder;
        for (const QStringList& words :
             QList<QStringList>{{"nonsense"},
                                {"check"},
                                {"check", folder.path(), "--what"},
                                {"train", folder.path(), "--size", "100"},
                                {"train", folder.path(), "--model", "yolo"},
                                {"train", folder.path(), "--epochs", "many"},
                                {"review", "accept", folder.path()},
                                {"eval"}}) {
            const Outcome outcome = runFvrt(words);
            QCOMPARE(outcome.status, 2);
            QVERIFY(outcome.out.isEmpty() && !outcome.err.isEmpty());
        }
        QCOMPARE(runFvrt({"check", folder.path("absent")}).status, 1);
        QVERIFY(runFvrt({"train", "--help"}).out.contains("--minutes"));
    }

    void reviewsFromTheCommandLine() {
        const Sandbox folder;
        folder.addScenes(3, 1);
        const auto review = [&](const QString& verb, const QStringList& rest) {
            return runFvrt(QStringList{"review", verb, folder.path(), "--json"} + rest);
        };
        QCOMPARE(review("submit", {"--as", "A"}).json()["images"].toArray().size(), 2);
        QVERIFY(review("accept", {"--as", "A"}).err.contains("own work"));
        QCOMPARE(review("return", {"scene-2.jpg", "--as", "B", "--comment", "loose"}).status, 0);
        QCOMPARE(review("accept", {"--as", "B"}).status, 0);
        QCOMPARE(review("approve", {"--as", "S"}).status, 1);
        QCOMPARE(review("join", {"--as", "S", "--role", "senior"}).status, 0);
        QCOMPARE(review("approve", {"--as", "S"}).status, 0);
        const QJsonObject status = review("status", {}).json();
        QCOMPARE(status["images"]["scene-1.jpg"]["status"], "approved");
        QCOMPARE(status["images"]["scene-2.jpg"]["status"], "returned");
        QVERIFY(QFileInfo::exists(status["database"].toString()));
    }

    void infoGivesTheBudgetOfT() {
        const QJsonObject info =
            runFvrt({"info", "--model", "fvrt-detr-t", "--classes", "40", "--json"}).json();
        QCOMPARE(qRound(info["parameters"].toDouble() / 1e5), 160);
        QVERIFY(std::abs(info["gflops"].toDouble() - 101) < 1);
    }

    void demoTrainsPredictsAndScores() {
        const Sandbox scratch;
        const QString demo = scratch.path("demo");
        const QString run = demo + "/my run";
        QCOMPARE(runFvrt({"demo", demo}).status, 0);
        QCOMPARE(runFvrt({"demo", scratch.path()}).status, 1);
        QCOMPARE(runFvrt({"train", demo, "--model", "fvrt-detr-n", "--out", run, "--size", "128",
                          "--epochs", "15", "--prepare"})
                     .status,
                 0);
        QCOMPARE(runFvrt({"stats", demo, "--json"}).json()["images"].toInt(), 212);
        QVERIFY(runFvrt({"predict", demo, "--model", run}).err.contains("not saved a model"));
        const Outcome trained = runFvrt({"train", "--resume", run, "--json"});
        QVERIFY2(trained.status == 0, qPrintable(trained.err));
        const double map50 = trained.json()["map50"].toDouble();
        QCOMPARE_GT(map50, 0.3);

        const QString truth = scratch.path("gt.json");
        const QString results = scratch.path("dt.json");
        QCOMPARE(
            runFvrt({"export", demo, "--format", "coco", "--subset", "val", "--out", truth}).status,
            0);
        QCOMPARE(
            runFvrt({"predict", demo, "--model", run, "--subset", "val", "--out", results}).status,
            0);
        const QJsonObject fromFiles =
            runFvrt({"eval", "--truth", truth, "--detections", results, "--json"}).json();
        const QJsonObject direct =
            runFvrt({"eval", demo, "--model", run, "--plots", scratch.path("plots"), "--json"})
                .json();
        QVERIFY(std::abs(direct["map"].toDouble() - fromFiles["map"].toDouble()) < 1e-6);
        QVERIFY(std::abs(direct["map50"].toDouble() - map50) < 0.05); // the run's copies are JPEGs
        QVERIFY(!QImage(scratch.path("plots/pr-by-scale.png")).isNull());
        QCOMPARE_GT(
            runFvrt({"predict", demo, "--model", run, "--json"}).json()["suggestions"].toInt(), 0);

        scratch.write("bad.safetensors", "not weights");
        const Outcome refused =
            runFvrt({"predict", demo, "--model", scratch.path("bad.safetensors")});
        QCOMPARE(refused.status, 1);
        QVERIFY(refused.err.contains("bad.safetensors: not a safetensors file"));
    }
};

QTEST_GUILESS_MAIN(TestCommands)
#include "test_commands.moc"
