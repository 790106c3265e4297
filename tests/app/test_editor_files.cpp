// The window on people's files: LabelImg's formats, classes, history, and what goes wrong.
#include "dataset/formats/text_file.h"
#include "tests/app/driver.h"
#include "ui/annotate/canvas.h"

#include <QCheckBox>
#include <QJsonArray>
#include <QJsonDocument>
#include <QLineEdit>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr Box left{20, 10, 80, 50};
constexpr auto control = Qt::ControlModifier;
constexpr auto controlShift = Qt::ControlModifier | Qt::ShiftModifier;

} // namespace

class TestEditorFiles : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void drawnBoxesHaveLabelImgsBytes() {
        const Sandbox folder;
        folder.addImage("fruit/a.png");
        const auto labelImgs = [&](const char* name) {
            return readBytes(fixture("fixtures/labelimg/") + name)
                .replace("@ROOT@", folder.path().toUtf8());
        };
        Driver app(folder.path("fruit"));
        app.press(Qt::Key_Y, control);
        app.press(Qt::Key_Y, control);
        app.draw({20, 10, 81, 50}, "apple");
        app.draw({120, 41, 230, 120}, "jalapeño & <果>");
        app.press(Qt::Key_O, Qt::ShiftModifier);
        app.draw({30, -4, 60, 9}, "apple");
        app.press(Qt::Key_Space);
        for (const char* name : {"a.xml", "a.txt", "a.json", "a.xml"}) {
            QCOMPARE(folder.read(QString("fruit/") + name), labelImgs(name));
            QCOMPARE(QDir(folder.path("fruit")).entryList({"a.*"}).size(), 2);
            app.press(Qt::Key_Y, control);
        }
        QCOMPARE(folder.read("fruit/classes.txt"), labelImgs("classes.txt"));
    }

    void everyCaseShowsItsAnswer() {
        for (const QString& name :
             QDir(fixture("cases")).entryList(QDir::Dirs | QDir::NoDotAndDotDot)) {
            const Sandbox folder;
            folder.copyFrom(fixture("cases/" + name));
            const auto before = folder.snapshot();
            const QJsonObject images =
                QJsonDocument::fromJson(folder.read("expected.json"))["images"].toObject();
            {
                Driver app(folder.path());
                QCOMPARE(app.project().imageCount(), images.size());
                for (int step = 0; step < images.size(); ++step) {
                    LabelBoxes boxes;
                    for (const auto& box : images[app.image().path].toArray())
                        boxes.push_back({{},
                                         box.toObject()["label"].toString(),
                                         boxFromJson(box.toObject()["xyxy"])});
                    QVERIFY2(sameInFile(app.image().boxes, boxes, {8000, 8000}), qPrintable(name));
                    app.press(Qt::Key_D);
                }
            }
            QCOMPARE(folder.snapshot(), before);
        }
    }

    void anyRevisionIsRestored() {
        const Sandbox folder;
        folder.addScenes(1);
        const QByteArray original = folder.read("scene-1.txt");
        Driver(folder.path()).press(Qt::Key_X);
        QCOMPARE(folder.read("scene-1.txt"), "");
        Driver app(folder.path());
        QVERIFY(app.image().usable());
        app.press(Qt::Key_H, Qt::ShiftModifier);
        const QImage emptied = app.find<QLabel>("revisionPreview")->pixmap().toImage();
        QTest::keyClick(app.find<QTreeWidget>("revisions"), Qt::Key_End);
        QVERIFY(app.find<QLabel>("revisionPreview")->pixmap().toImage() != emptied);
        app.screenshot("history");
        app.click("restoreRevision");
        QCOMPARE(folder.read("scene-1.txt"), original);
    }

    void copyingNoBoxesKeepsTheSelection() {
        const Sandbox folder;
        folder.addImage("a.png");
        folder.addScenes(1);
        Driver app(folder.path("scene-1.jpg"));
        app.press(Qt::Key_V, Qt::ControlModifier);
        QVERIFY(app.document().selectedBox() != nullptr);
    }

    void spacePressesAButtonThatWasTabbedTo() {
        const Sandbox folder;
        folder.addScenes(1);
        Driver app(folder.path());
        auto* tick = app.window().findChild<QCheckBox*>("difficultTick");
        QVERIFY(tick != nullptr);
        tick->setFocus(Qt::TabFocusReason);
        QTest::keyClick(tick, Qt::Key_Space);
        app.project().settle();
        QVERIFY(app.image().boxes.back().difficult && !app.image().review.mark());
    }

    void aReplacedPictureIsShownAtOnce() {
        const Sandbox folder;
        folder.addImage("a.png");
        Driver app(folder.path());
        const auto shown = [&] { return app.find<Canvas>("canvas")->grab().toImage(); };
        QImage picture(100, 200, QImage::Format_RGB32);
        picture.fill(Qt::magenta);
        QVERIFY(picture.save(folder.path("a.png")));
        app.project().reload(0);
        QCOMPARE(shown().pixelColor(shown().rect().center()), QColor(Qt::magenta));
    }

    void classesAreMergedAfterAPreviewAndComeBack() {
        const Sandbox folder;
        folder.addScenes(6);
        const auto before = folder.snapshot();
        Driver app(folder.path());
        const QStringList classes = app.project().classes();
        app.press(Qt::Key_C, controlShift);
        app.fill("classTarget", classes[1]);
        QVERIFY(app.find<QLabel>("classPreview")->text().startsWith("Merge"));
        app.screenshot("classes");
        QCOMPARE(folder.snapshot(), before);
        app.click("applyClassChange");
        QCOMPARE(app.project().classes(), classes.mid(1));
        QCOMPARE(app.document().session().classAt(1), classes[1]);
        app.click("undoClassChange");
        for (const QString& name : before.keys())
            QCOMPARE(folder.read(name), before[name]);
        app.click("starterClasses");
        QVERIFY(app.project().classes().contains("garlic"));
    }

    void aDeletedImageIsRestored() {
        const Sandbox folder;
        folder.addScenes(2);
        const QByteArray labels = folder.read("scene-1.txt");
        Driver app(folder.path());
        app.press(Qt::Key_D, controlShift);
        QCOMPARE(folder.read("scene-1.txt"), "<missing>");
        app.press(Qt::Key_A);
        QCOMPARE(app.image().path, "scene-2.jpg");
        app.answer("outcome", "Undo");
        QCOMPARE(folder.read("scene-1.txt"), labels);
        QVERIFY(app.image().path == "scene-1.jpg" && app.image().usable());
    }

    void manyOutsideChangesAreAnnounced() {
        const Sandbox folder;
        folder.addScenes(5);
        const QByteArray labels = folder.read("scene-4.txt");
        Driver app(folder.path());
        app.project().indexAll();
        for (const char* name : {"scene-1.txt", "scene-3.txt", "scene-4.txt"})
            folder.write(name, "");
        QTRY_VERIFY(app.window().findChild<Banner*>("outside")->text().contains("3 images"));
        QVERIFY(app.image().boxes.empty());
        app.answer("outside", "Undo all");
        QCOMPARE(folder.read("scene-4.txt"), labels);
    }

    void aFailedSaveShowsUntilItSucceeds() {
        const Sandbox folder;
        folder.addImage("images/a.png");
        folder.addImage("images/b.png");
        folder.write("data.yaml", "names: [apple]");
        folder.write("labels", "a file where the folder should be");
        Driver app(folder.path());
        app.draw(left, "apple");
        app.press(Qt::Key_D);
        const auto* banner = app.window().findChild<Banner*>("unsaved");
        QTRY_VERIFY(banner->isVisible());
        QFile::remove(folder.path("labels"));
        QTRY_VERIFY(!banner->isVisible());
        QVERIFY(folder.read("labels/a.txt").startsWith("0 0.25"));
    }

    void aRefusedEditIsTakenBackAndSaysSo() {
        const Sandbox folder;
        folder.addImage("a.png");
        folder.write(".fvrt", "a file where the folder should be");
        Driver app(folder.path());
        app.draw(left, "apple");
        QVERIFY(app.image().boxes.empty());
        QVERIFY(app.find<Banner>("failure")->text().contains("was not saved"));
    }

    void exportSaysWhatIsLost() {
        const Sandbox folder;
        folder.addImage("set/a.png");
        folder.addImage("set/b.png");
        Driver app(folder.path("set"));
        app.draw(left, "apple");
        app.press(Qt::Key_O);
        app.click("dataset");
        app.click("export");
        QVERIFY(app.find<QLabel>("exportNotes")->text().contains("no occlusion flag"));
        app.screenshot("export");
        app.choose("exportFormat", "COCO");
        app.find<QAbstractButton>("exportImages")->click();
        app.click("startExport");
        QVERIFY(folder.read("set-coco.json").contains("[20.0,10.0,60.0,40.0]"));
        QVERIFY(!folder.read("set-coco.json").contains("b.png"));
    }

    void labelsAreSavedAndOpenedElsewhere() {
        const Sandbox folder;
        folder.addImage("set/a.png");
        folder.addImage("set/b.png");
        QDir().mkpath(folder.path("labels"));
        Driver app(folder.path("set"));
        app.draw(left, "apple");
        app.withFile(folder.path("copy.xml"), [&] { app.press(Qt::Key_S, controlShift); });
        app.withFile(folder.path("labels"), [&] { app.press(Qt::Key_R, control); });
        app.press(Qt::Key_D);
        app.withFile(folder.path("copy.xml"), [&] { app.press(Qt::Key_O, controlShift); });
        QCOMPARE(folder.read("labels/b.txt"), folder.read("set/a.txt"));
        QCOMPARE(folder.read("set/b.txt"), "<missing>");
    }
};

QTEST_MAIN(TestEditorFiles)
#include "test_editor_files.moc"
