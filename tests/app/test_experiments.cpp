#include "dataset/jobs/hub.h"
#include "dataset/jobs/runs.h"
#include "dataset/jobs/worker.h"
#include "tests/app/driver.h"

#include <QtTest>
#include <QtWidgets>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr int minutes = 60 * 1000;

QString textOf(const Driver& app, const char* id) {
    return app.find<QLabel>(id)->text();
}

} // namespace

class TestExperiments : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void theDefaultSaysWhatItDownloadsAndHowLongItTakes() {
        const Sandbox folder;
        folder.addScenes(30);
        const Sandbox cache;
        qputenv("HF_HUB_CACHE", cache.path().toUtf8());
        Driver app(folder.path());
        app.click("train");
        QCOMPARE(app.find<QComboBox>("model")->currentText(), "dinov2-detr");
        QCOMPARE(app.find<QComboBox>("startFrom")->findText("Scratch"), -1);
        app.choose("model", "fvrt-detr-n");
        QVERIFY(textOf(app, "plan").endsWith("a pretrained dinov2-detr often scores higher."));
        app.choose("model", "dinov2-detr");
        QVERIFY(textOf(app, "plan").contains("This downloads facebook/dinov2-small"));
        app.fill("size", "128");
        app.fill("epochs", "50");
        QTRY_VERIFY_WITH_TIMEOUT(textOf(app, "duration").startsWith("It will take about"), minutes);
        app.screenshot("pretrained");

        const QString failure = failureOf([] {
            Hub::fetch(modelSpec("dinov2-detr").pretrained.c_str(), [](int, int) { return true; });
        });
        if (!failure.isEmpty())
            QSKIP(qPrintable(failure));
        app.click("start");
        QTRY_VERIFY_WITH_TIMEOUT(textOf(app, "runState").startsWith("Finished"), 5 * minutes);
        QVERIFY(!textOf(app, "plan").contains("downloads"));
        const RunFolder run(toPath(Runs::list(app.project()).at(0)));
        QVERIFY(run.readManifest().pretrained);
        const Start copy = Start::find(app.project(), {}, fromPath(run.publishedStartPath()) + '/');
        QVERIFY(copy.title() == "start" && copy.pretrains(modelSpec("dinov2-detr")));
        QVERIFY(!copy.pretrains(modelSpec("rt-detr-r18")));
        const double map50 =
            Runs::scores(run).evaluation.averagePrecision(Scale::All, iou50).value_or(0);
        qInfo("mAP50 after 150 updates: %.3f", map50);
        QCOMPARE_GT(map50, 0.25);
    }

    void aQueuedRunWaitsItsTurnWithoutTheWindow() {
        const Sandbox folder;
        folder.addScenes(2);
        QStringList runs;
        {
            Driver app(folder.path());
            app.click("train");
            app.choose("model", "fvrt-detr-n");
            app.fill("size", "64");
            for (const char* epochs : {"99999", "2", "3"}) {
                app.fill("epochs", epochs);
                app.click("start");
                QTRY_VERIFY_WITH_TIMEOUT(
                    textOf(app, "runState").contains(runs.isEmpty() ? "left" : "Queued"), minutes);
                QCOMPARE(app.find<QPushButton>("start")->text(), "Add to the queue");
                runs.append(Runs::list(app.project()).at(0));
            }
            app.screenshot("queue");
        }
        const auto stateOf = [&](int run) { return Worker(runs[run]).state(); };
        Worker(runs[1]).stop();
        QTRY_COMPARE(stateOf(1), RunState::Stopped);
        QTest::qWait(1000);
        QCOMPARE(Worker(runs[2]).summary(), "Queued");
        Worker(runs[0]).stop();
        QTRY_COMPARE_WITH_TIMEOUT(stateOf(2), RunState::Finished, minutes);
        QCOMPARE(Worker(runs[1]).log().latest().step, 0);
    }

    void compareTrainsEachVariantOnce() {
        const Sandbox folder;
        folder.addScenes(5);
        folder.addImage("damaged.png");
        folder.write("damaged.png", folder.read("damaged.png").chopped(60));
        folder.write("damaged.txt", "0 0.5 0.5 0.2 0.2\n");
        const Sandbox out;
        const auto compare = [&](const char* models, const char* epochs) {
            return runFvrt({"compare", folder.path(), "--models", models, "--out", out.path(),
                            "--size", "64", "--epochs", epochs, "--queries", "20", "--json"});
        };
        const Outcome first = compare("mamba-t+hs-fpn,fvrt-detr-n", "1");
        QVERIFY2(first.status == 0, qPrintable(first.err));
        const QJsonArray rows = first.json()["results"].toArray();
        QCOMPARE(rows.size(), 2);
        QCOMPARE(rows[0].toObject()["model"], "mamba-t+hs-fpn");
        QCOMPARE_GT(rows[0].toObject()["parameters"].toInt(),
                    5 * rows[1].toObject()["parameters"].toInt());
        QVERIFY(rows[1].toObject()["map"].isDouble());

        const auto trained = out.snapshot();
        folder.addImage("unlabelled.png");
        QCOMPARE(compare("fvrt-detr-n", "1").status, 0);
        QVERIFY(compare("fvrt-detr-n", "2").err.contains("other options or labels"));
        QCOMPARE(out.snapshot(), trained);
        QCOMPARE(compare("mamba-t+fpn", "1").status, 2);
    }

    void aStartBringsItsModelAndThePapersRecipeItsOptions() {
        const Sandbox folder;
        folder.addScenes(3);
        const auto optionsOf = [&](const QStringList& words) {
            const Outcome outcome = runFvrt(
                QStringList{"train", folder.path(), "--json", "--size", "64", "--epochs", "3"} +
                words);
            return RunFolder(toPath(outcome.json()["run"].toString())).readManifest().options;
        };
        const TrainOptions paper =
            optionsOf({"--model", "fvrt-detr-n", "--recipe", "paper", "--mixup", "0"});
        QVERIFY(paper.mosaic == 1 && paper.mixup == 0 && paper.learningRate == 1e-4);
        for (const char* from : {"run-1-n", "scratch"})
            QCOMPARE(optionsOf({"--from", from, "--prepare"}).model, "fvrt-detr-n");
        QVERIFY(runFvrt({"train", folder.path(), "--model", "fvrt-detr-t", "--prepare"})
                    .err.contains("needs thousands of images"));

        Driver app(folder.path());
        app.click("train");
        app.choose("startFrom", "run-1-n");
        QCOMPARE(app.find<QComboBox>("model")->currentText(), "fvrt-detr-n");
        QCOMPARE(app.find<QComboBox>("startFrom")->currentText(), "run-1-n");
        app.click("moreOptions");
        app.choose("recipe", "paper");
        QCOMPARE(app.find<QDoubleSpinBox>("mosaic")->value(), 1.0);
        app.screenshot("options");
        app.choose("model", "dinov2-detr");
        QCOMPARE(app.find<QComboBox>("startFrom")->currentText(), "Pretrained");
    }

    /// Tables 4 and 5 of the paper, in millions of parameters and in GFLOPs.
    void baselinesHaveThePapersSizes() {
        for (const auto& [model, millions, gflops] : {std::tuple{"mamba-t+pa-fpn", 9.1, 17.2},
                                                      {"mamba-l+pa-fpn", 57.8, 147.4},
                                                      {"resnet-18+hybrid", 20.0, 60.0},
                                                      {"rt-detr-r50", 42.8, 134.4}}) {
            const QJsonObject cost = runFvrt({"info", "--model", model, "--json"}).json();
            QCOMPARE_LT(std::abs(cost["parameters"].toDouble() / 1e6 / millions - 1), 0.01);
            QCOMPARE_LT(std::abs(cost["gflops"].toDouble() / gflops - 1), 0.03);
        }
    }
};

QTEST_MAIN(TestExperiments)
#include "test_experiments.moc"
