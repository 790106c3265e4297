#include "dataset/formats/text_file.h"
#include "dataset/jobs/runs.h"
#include "dataset/jobs/worker.h"
#include "tests/support/sandbox.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>
#include <QTest>
#include <QtEndian>

using namespace fvrt;
using namespace fvrt::test;

namespace {

/// The fixture keeps a checkpoint's names and shapes; its weights are filled in as zeros.
QByteArray checkpointBytes() {
    const QByteArray header =
        readText(fixture("fixtures/format-1/checkpoint-header.json")).toUtf8();
    qsizetype size = 0;
    for (const auto& entry : QJsonDocument::fromJson(header).object())
        size = std::max<qsizetype>(size, entry.toObject().value("data_offsets")[1].toInteger());
    QByteArray length(8, 0);
    qToLittleEndian<qint64>(header.size(), length.data());
    return length + header + QByteArray(size, 0);
}

} // namespace

class TestStoredFormats : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void projectAndDatabaseOfFormat1Open() {
        const Sandbox folder;
        folder.copyFrom(fixture("fixtures/format-1/project"));
        for (int pass = 0; pass < 2; ++pass) { // from the records alone, then with the old database
            QString database;
            {
                Project project(folder.path());
                project.indexAll();
                QVERIFY(project.problems().empty());
                QVERIFY(project.image(0).boxes ==
                        LabelBoxes({{"0", "apple", {20, 10, 80, 50}, true}}));
                QCOMPARE(project.image(0).status(), Status::Approved);
                QCOMPARE(project.image(0).review.verdicts().at(1).comment, "loose");
                QCOMPARE(project.image(1).subset, Subset::Train);
                QCOMPARE(project.person("S").role, Role::Senior);
                QCOMPARE(pendingSuggestions(project.store().about("b.png"), {}).size(), 2U);
                database = project.store().databasePath();
            }
            QVERIFY(QFile::remove(database));
            QVERIFY(QFile::copy(fixture("fixtures/format-1/database.sqlite"), database));
        }
    }

    void runAndCheckpointOfFormat1Open() {
        const Sandbox folder;
        folder.copyFrom(fixture("fixtures/format-1/project/.fvrt/runs/run-1-n"));
        const RunFolder run(toPath(folder.path()));
        QCOMPARE(Worker(folder.path()).state(), RunState::Finished);
        QCOMPARE(Runs::scores(run).evaluation.averagePrecision(Scale::All, iou50),
                 std::optional(1.0));

        folder.write("checkpoint.safetensors", checkpointBytes());
        QCOMPARE(QProcess::execute(Worker::program(), {folder.path()}), 0);
        QCOMPARE(Worker(folder.path()).log().latest().step, 40);
        QCOMPARE(Runs::scores(run).evaluation.averagePrecision(Scale::All, iou50),
                 std::optional(0.0));
    }
};

QTEST_GUILESS_MAIN(TestStoredFormats)
#include "test_stored_formats.moc"
