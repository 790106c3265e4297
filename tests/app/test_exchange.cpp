// The commands that bring labels in and out, and change classes.
#include "tests/support/sandbox.h"

#include <QJsonArray>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr Box left{20, 10, 80, 50};

/// The boxes of each image, by its stem.
QJsonObject boxesIn(const QString& folder) {
    const QJsonObject images = runFvrt({"check", folder, "--json"}).json()["images"].toObject();
    QJsonObject byStem;
    for (const QString& path : images.keys())
        byStem[withoutSuffix(nameOf(path))] = images[path];
    return byStem;
}

struct Flagged : Sandbox {
    Flagged() {
        for (const char* name : {"train/a.png", "val/b.jpg", "val/none.png", "val/unseen.png"})
            addImage(name);
        QFile::copy(fixture("fixtures/phone/turned.heic"), path("train/c.HEIC"));
        Project project(path());
        for (int index = 0; index < 3; ++index) {
            addBox(project, index, index == 2 ? "fig: <\"&>" : "date", left.shifted(index, 0), "A",
                   index == 0);
            project.mark(index, Mark::Finished, "A");
        }
        project.mark(3, Mark::Finished, "A");
    }
};

} // namespace

class TestExchange : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void everyExportReadsBack_data() {
        QTest::addColumn<QString>("format");
        for (const char* format : {"yolo", "voc", "createml", "coco", "cvat"})
            QTest::newRow(format) << format;
    }
    void everyExportReadsBack() {
        QFETCH(QString, format);
        const Flagged folder;
        const Sandbox out;
        const auto before = folder.snapshot();
        const Outcome outcome = runFvrt(
            {"export", folder.path(), "--format", format, "--out", out.path("set"), "--json"});
        QCOMPARE(outcome.json()["left_out"].toInt(), 1);
        QCOMPARE(folder.snapshot(), before);
        const bool losesFlags = format == "yolo" || format == "createml";
        QCOMPARE(outcome.err.contains("no occlusion flag"), losesFlags);
        QVERIFY(outcome.err.contains("converted to JPEG: 1"));
        QCOMPARE(runFvrt({"check", out.path("set")}).status, 0);

        QJsonObject expected = boxesIn(folder.path());
        expected.remove("unseen");
        QJsonObject first = expected["a"].toArray()[0].toObject();
        first["occluded"] = !losesFlags;
        expected["a"] = QJsonArray{first};
        QCOMPARE(boxesIn(out.path("set")), expected);
        QCOMPARE(
            runFvrt({"export", folder.path(), "--format", format, "--out", out.path("set")}).status,
            1);

        const Sandbox bare;
        for (const char* name : {"a.png", "b.jpg", "none.png"})
            bare.addImage(name);
        bare.addImage("c.jpg", {100, 200});
        QCOMPARE(
            runFvrt({"import", bare.path(), out.path("set"), "--json"}).json()["boxes"].toInt(), 3);
        QCOMPARE(boxesIn(bare.path()), expected);
        QCOMPARE(runFvrt({"stats", bare.path(), "--json"}).json()["finished"].toInt(), 4);
    }

    void importReplacesOnlyWhenAsked() {
        const Sandbox folder;
        folder.addImage("a.png");
        folder.write("a.txt", "0 0.5 0.5 0.1 0.1\n");
        folder.write("classes.txt", "kiwi\n");
        const QString source = fixture("cases/coco-category-ids/annotations.json");
        const Outcome kept = runFvrt({"import", folder.path(), source, "--json"});
        QCOMPARE(kept.json()["kept"].toInt(), 1);
        QVERIFY(kept.err.contains("b.png"));
        runFvrt({"import", folder.path(), source, "--replace"});
        QCOMPARE(folder.read("classes.txt"), "kiwi\napple\npear\n");
        QVERIFY(boxesIn(folder.path())["a"].toArray()[0].toObject()["occluded"].toBool());
    }

    void aCocoFolderIsConvertedAndNeverOverwritten() {
        const Sandbox folder;
        folder.copyFrom(fixture("cases/coco-category-ids"));
        const QByteArray original = folder.read("annotations.json");
        QCOMPARE(runFvrt({"export", folder.path(), "--format", "coco", "--out",
                          folder.path("annotations.json")})
                     .status,
                 1);
        QCOMPARE(runFvrt({"import", folder.path(), "--format", "voc"}).status, 0);
        QVERIFY(folder.read("a.xml").contains("<occluded>1</occluded>") &&
                folder.read("b.xml").contains("<size>"));
        QCOMPARE(folder.read("annotations.json"), original);
    }

    void classesChangeFromTheCommandLine() {
        const Flagged folder;
        const auto classes = [&](const QString& verb, const QStringList& words) {
            return runFvrt(QStringList{"classes", verb, folder.path(), "--json"} + words);
        };
        const auto before = folder.snapshot();
        QCOMPARE(classes("remove", {"date", "--preview"}).json()["boxes"].toInt(), 2);
        QCOMPARE(classes("merge", {"date", "typo"}).status, 1);
        QCOMPARE(folder.snapshot(), before);
        QCOMPARE(classes("rename", {"date", "plum"}).json()["classes"].toArray()[0], "plum");
        QCOMPARE(classes("undo", {}).json()["classes"].toArray()[0], "date");
        QCOMPARE(classes("add", {"--starter"}).json()["classes"].toArray().size(), 42);
    }

    void hintsAreListedFromTheCommandLine() {
        const Sandbox folder;
        folder.addImage("a.png");
        folder.write("classes.txt", "fig\n");
        folder.write("a.txt", "0 0.5 0.5 0.4 0.4\n0 0.505 0.5 0.4 0.4\n");
        const QJsonArray hints =
            runFvrt({"hints", folder.path(), "--json"}).json()["hints"].toArray();
        QCOMPARE(hints.size(), 1);
        QCOMPARE(hints[0].toObject()["hint"], "duplicate");
    }

    void realDatasetsGiveTheirCounts() {
        if (referenceData("wild").isEmpty())
            QSKIP("The real datasets are not present.");
        for (const auto& [name, boxes] : {std::pair{"wild/labelimg-voc", 43},
                                          {"wild/labelme-polygons", 43},
                                          {"wild/roboflow-coco", 7}}) {
            const Outcome outcome = runFvrt({"stats", referenceData(name), "--json"});
            QCOMPARE(outcome.err, "");
            QCOMPARE(outcome.json()["finished"].toInt(), 5);
            QCOMPARE(outcome.json()["boxes"].toInt(), boxes);
        }
    }
};

QTEST_GUILESS_MAIN(TestExchange)
#include "test_exchange.moc"
