#include "dataset/jobs/runs.h"
#include "dataset/jobs/worker.h"
#include "tests/app/driver.h"

#include <QtTest>
#include <QtWidgets>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr int minutes = 60 * 1000;

QString runState(const Driver& app) {
    return app.find<QLabel>("runState")->text();
}

/// Runs commands in a shell whose `ssh` enters the folder `server` on this machine.
int runAsIfOverSsh(const QString& commands, const Sandbox& server) {
    server.write("bin/ssh", "#!/bin/sh\nshift\ncd \"$(dirname \"$0\")/..\" && exec sh -c \"$*\"\n");
    QFile::setPermissions(server.path("bin/ssh"),
                          QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    return QProcess::execute("env", {"-u", "RSYNC_RSH",
                                     "PATH=" + server.path("bin:") + qEnvironmentVariable("PATH"),
                                     "sh", "-ec", commands});
}

} // namespace

class TestDevices : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void cleanup() { simulateGpus(false); }

    void theWindowListsGpusAndTrainsOnTheChosenOne() {
        simulateGpus(true);
        const Sandbox folder;
        folder.addScenes(3);
        Driver app(folder.path());
        app.click("train");
        QTRY_COMPARE_WITH_TIMEOUT(app.find<QComboBox>("device")->currentText(), "Automatic: GPU 0",
                                  minutes);
        app.choose("device", "GPU 2: Older, 80.0 GiB free of 80.0 GiB");
        app.choose("model", "fvrt-detr-n");
        app.fill("epochs", "3");
        app.fill("size", "64");
        app.click("start");
        QTRY_VERIFY_WITH_TIMEOUT(runState(app).startsWith("Finished"), 2 * minutes);
        app.screenshot("devices");
        const QString run = Runs::list(app.project()).at(0);
        QCOMPARE(Worker(run).log().started().message, "Older, float32");

        const auto predict = [&](const char* device) {
            return runFvrt({"predict", folder.path(), "--model", run, "--device", device, "--json",
                            "--out", folder.path("found.json")});
        };
        QCOMPARE(predict("auto").json()["images"].toInt(), 3);
        QVERIFY(predict("3").err.contains("GPU 3 (Faulty) cannot be used"));
        QCOMPARE(predict("0,1").status, 2);
        QCOMPARE(runFvrt({"devices", "--json"}).json()["gpus"].toArray().size(), 5);
    }

    void theWindowsCommandsTrainARunOnAServer() {
        const Sandbox outer;
        const Sandbox scenes;
        scenes.addScenes(3);
        const QString folder = outer.path("Jo's $pears");
        QVERIFY(QDir().rename(scenes.path(), folder));
        Driver app(folder);
        app.click("train");
        app.choose("model", "fvrt-detr-n");
        app.fill("epochs", "3");
        app.fill("size", "64");
        app.click("prepare");
        QVERIFY(runState(app).startsWith("Prepared"));
        QTest::keyClicks(app.find<QLineEdit>("server"), "lab");
        QTest::qWait(50);
        app.screenshot("server");
        QStringList steps;
        for (QPushButton* copy : app.window().findChildren<QPushButton*>("copyCommands")) {
            QTest::mouseClick(copy, Qt::LeftButton);
            steps.append(QGuiApplication::clipboard()->text());
        }
        QCOMPARE(steps.size(), 4);

        simulateGpus(true);
        const Sandbox server;
        QDir(server.path()).mkdir("fvrt-worker");
        QFile::link(Worker::program(), server.path("fvrt-worker/fvrt-worker"));
        QCOMPARE(runAsIfOverSsh(steps[1], server), 0);
        QTRY_VERIFY_WITH_TIMEOUT(runAsIfOverSsh(steps[2], server) == 0 &&
                                     runState(app).startsWith("Finished"),
                                 2 * minutes);
        QVERIFY(app.find<QPushButton>("suggestWithRun")->isEnabled());
    }

    void aRunForGpusThatAreNotHereTakesWhatThereIs() {
        const Sandbox folder;
        folder.addScenes(2);
        const QString run = folder.path("run");
        QCOMPARE(runFvrt({"train", folder.path(), "--out", run, "--from", "scratch", "--prepare",
                          "--device", "62,63", "--epochs", "1", "--size", "64"})
                     .status,
                 0);
        QCOMPARE(RunFolder(toPath(run)).readManifest().options.batch, 16);
        QVERIFY(runFvrt({"train", "--resume", run, "--device", "63"})
                    .err.contains("GPU 63 cannot be used."));
        QCOMPARE(runFvrt({"train", "--resume", run}).status, 0);
        for (const char* wrong : {"gpu", "0,0", "0,", "-1", ""})
            QCOMPARE(runFvrt({"train", folder.path(), QString("--device=") + wrong}).status, 2);
    }

    void aCopyMadeDuringTrainingElsewhereSaysSo() {
        const Sandbox run;
        run.write("events.jsonl",
                  QByteArray::fromStdString(
                      eventLine({.kind = RunEvent::Kind::Started, .host = "another-machine"})));
        const Worker worker(run.path());
        QCOMPARE(worker.summary(), "Elsewhere");
        QVERIFY(worker.reason().contains("another-machine"));
    }

    void benchReportsTimeByOperator() {
        const QJsonObject found = runFvrt({"bench", "--model", "fvrt-detr-n", "--size", "64",
                                           "--batch", "2", "--device", "cpu", "--json"})
                                      .json();
        QCOMPARE(found["fps"].toDouble(), 2000 / found["latency_ms"].toDouble());
        QCOMPARE(
            found["gflops"],
            runFvrt({"info", "--model", "fvrt-detr-n", "--size", "64", "--json"}).json()["gflops"]);
        const QJsonArray operators = found["operators"].toArray();
        QVERIFY(std::any_of(operators.begin(), operators.end(), [](const QJsonValue& entry) {
            return entry["name"] == "scan" && entry["calls"] == 3;
        }));
    }
};

QTEST_MAIN(TestDevices)
#include "test_devices.moc"
