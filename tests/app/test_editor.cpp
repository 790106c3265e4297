#include "tests/app/driver.h"
#include "ui/annotate/canvas.h"
#include "ui/annotate/guideline.h"
#include "ui/common/keys.h"

#include <QApplication>
#include <QKeySequenceEdit>
#include <QLineEdit>
#include <QListWidget>
#include <QSettings>
#include <QTableView>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr Box left{20, 10, 80, 50};

struct TwoImages : Sandbox {
    TwoImages() {
        addImage("a.png");
        addImage("b.png", {400, 200});
    }
};

} // namespace

class TestEditor : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void cleanup() { QSettings().clear(); }

    void drawsAdjustsAndUndoes() {
        const TwoImages folder;
        Driver app(folder.path());
        const auto box = [&] { return app.image().boxes.at(0).box; };
        app.draw({80.2, 49.8, 19.9, 10.3}, "apple");
        QCOMPARE(folder.read("a.txt"), "0 0.250000 0.300000 0.300000 0.400000\n");
        app.drag({50, 30}, {60, 35});
        QCOMPARE(box(), (Box{30, 15, 90, 55}));
        app.drag({90, 55}, {300, 70});
        QCOMPARE(box(), (Box{30, 15, 200, 70}));
        app.drag({30, 40}, {45, 10});
        QCOMPARE(box(), (Box{45, 15, 200, 70}));
        app.press(Qt::Key_Left);
        QCOMPARE(box(), (Box{44, 15, 199, 70}));
        app.press(Qt::Key_E, Qt::ControlModifier);
        app.answerClass("pear");
        app.press(Qt::Key_D, Qt::ControlModifier);
        QCOMPARE(app.image().boxes.at(1).box, box().shifted(-2, -2));
        app.press(Qt::Key_Delete);
        QCOMPARE(folder.read("a.txt"), "1 0.607500 0.425000 0.775000 0.550000\n");

        for (int step = 0; step < 7; ++step)
            app.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(folder.read("a.txt"), "0 0.250000 0.300000 0.300000 0.400000\n");
        app.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(box(), (Box{30, 15, 90, 55}));
    }

    void escapeDropsTheBoxAndControlDrawsSquares() {
        const TwoImages folder;
        Driver app(folder.path());
        app.press(Qt::Key_W);
        app.drag({10, 10}, {50, 50});
        QTest::keyClick(app.find<QLineEdit>("className"), Qt::Key_Escape);
        QCOMPARE(folder.snapshot().size(), 2);
        app.draw(left, "pineapple");
        app.draw(left.shifted(90, 0), "apple");
        QCOMPARE(app.image().boxes.at(1).label, "apple");
        app.choose("defaultClass", "pine");
        app.press(Qt::Key_W);
        app.drag({100, 60}, {180, 90}, Qt::ControlModifier);
        QCOMPARE(app.image().boxes.at(2).box, (Box{100, 60, 130, 90}));
        QCOMPARE(app.image().boxes.at(2).label, "pineapple");
    }

    void occludedBoxesLookDifferent() {
        const TwoImages folder;
        Driver app(folder.path());
        app.draw(left, "apple");
        const QImage plain = app.find<Canvas>("canvas")->grab().toImage();
        app.press(Qt::Key_O);
        QVERIFY(app.image().boxes.at(0).occluded);
        QVERIFY(app.find<Canvas>("canvas")->grab().toImage() != plain);
    }

    void zoomsAndPans() {
        const TwoImages folder;
        Driver app(folder.path());
        const Canvas* canvas = app.find<Canvas>("canvas");
        const QRectF fitted = canvas->view().toScreen(left);
        for (int step = 0; step < 5; ++step)
            app.press(Qt::Key_Plus, Qt::ControlModifier);
        const QRectF zoomed = canvas->view().toScreen(left);
        QCOMPARE(zoomed.width(), fitted.width() + left.width() / 2);
        app.drag({100, 50}, {110, 50});
        QCOMPARE_GT(canvas->view().toScreen(left).left(), zoomed.left() + 20);
        app.press(Qt::Key_F, Qt::ControlModifier);
        QCOMPARE(canvas->view().toScreen(left), fitted);
    }

    void leavingFinishesAnImageAndUndoSurvives() {
        const TwoImages folder;
        Driver app(folder.path());
        app.draw(left, "apple");
        QCOMPARE(app.image().status(), Status::InProgress);
        app.press(Qt::Key_D);
        QCOMPARE(app.project().image(0).status(), Status::Labelled);
        app.press(Qt::Key_Space);
        QVERIFY(app.image().usable());
        QCOMPARE(folder.read("b.txt"), "");
        app.press(Qt::Key_V, Qt::ControlModifier);
        QCOMPARE(app.image().boxes.at(0).box, left.scaled(2, 2));
        app.press(Qt::Key_U);
        app.press(Qt::Key_A);
        QCOMPARE(app.project().image(1).status(), Status::InProgress);
        app.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(folder.read("a.txt"), "");
    }

    void undecidedSuggestionsKeepAnImageUnfinished() {
        const TwoImages folder;
        Driver app(folder.path());
        const std::vector<Detection> found{{0, left, 0.9}, {0, left.shifted(90, 0), 0.8}};
        app.project().record(0, "suggestions",
                             suggestionFields(suggestionsFrom(found, {"apple"}, "m")));
        app.clickAt({50, 30});
        app.press(Qt::Key_Y);
        app.click("review");
        app.click("annotate");
        QCOMPARE(app.image().status(), Status::InProgress);
        app.click("rejectAll");
        app.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(app.image().suggestions.size(), 1U);
        app.click("acceptAll");
        app.press(Qt::Key_D);
        QCOMPARE(app.project().image(0).status(), Status::Labelled);
        QCOMPARE(app.project().image(0).boxes.at(1).model, "m");
    }

    void aConflictIsSettledFromTheBanner() {
        const TwoImages here;
        Project mine(here.path());
        addBox(mine, 0, "apple", left);
        const QByteArray older = here.read("a.txt");
        addBox(mine, 0, "apple", left.shifted(90, 0));
        const Sandbox there;
        there.copyFrom(here.path());
        there.write("a.txt", older);
        Driver app(there.path());
        QCOMPARE(app.image().status(), Status::Conflict);
        app.screenshot("conflict");
        app.answer("imageNotice", "label file, boxes: 1");
        QCOMPARE(app.image().status(), Status::InProgress);
        QCOMPARE(there.read("a.txt"), older);
    }

    void damagedFilesAreExplainedAndTheRestOpens() {
        const TwoImages folder;
        folder.write("a.png", "<html>");
        folder.write("b.txt", "0 0.5 0.5 0.2 0.2\n0 0.5");
        Driver app(folder.path());
        QVERIFY(app.find<Banner>("imageNotice")->text().contains("a.png: not a readable image"));
        app.press(Qt::Key_D);
        QVERIFY(app.find<Banner>("imageNotice")->text().contains("b.txt: line 2"));
        QCOMPARE(app.find<QListView>("boxes")->model()->rowCount(), 1);
        app.screenshot("damaged");
        app.click("dataset");
        auto* problems = app.find<QTreeWidget>("problems");
        QTest::mouseClick(problems->viewport(), Qt::LeftButton, {},
                          problems->visualItemRect(problems->topLevelItem(0)).center());
        QCOMPARE(app.image().path, "a.png");
    }

    void anImageOpensInTheProjectAroundIt() {
        const TwoImages folder;
        folder.addImage("day 2/c.png");
        Project project(folder.path());
        addBox(project, project.indexOf("day 2/c.png"), "apple", left, "A", true);
        for (const char* path : {"day 2", "day 2/c.png"})
            QVERIFY(Driver(folder.path(path)).image().boxes.at(0).occluded);
    }

    void severalBoxesChangeTogether() {
        const TwoImages folder;
        Driver app(folder.path());
        for (const double x : {10, 70, 130})
            app.draw({x, 20, x + 40, 60}, "apple");
        app.drag({2, 5}, {115, 80}, Qt::ShiftModifier);
        app.clickAt({150, 40}, Qt::ControlModifier);
        QCOMPARE(app.document().selectedBoxes().size(), 2U);
        app.drag({90, 40}, {40, 45});
        app.press(Qt::Key_Down, Qt::ControlModifier);
        app.press(Qt::Key_O);
        app.press(Qt::Key_E, Qt::ControlModifier);
        app.answerClass("pear");
        QCOMPARE(app.image().boxes[1].box, (Box{60, 25, 100, 66}));
        QVERIFY(app.image().boxes[0].occluded && !app.image().boxes[2].occluded);
        QCOMPARE(folder.read("a.txt").count("\n1 "), 1);
        app.press(Qt::Key_C, Qt::ControlModifier);
        app.press(Qt::Key_Delete);
        QCOMPARE(app.image().boxes.size(), 1U);
        app.press(Qt::Key_D);
        app.press(Qt::Key_V, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(app.image().boxes.at(1).box, (Box{120, 50, 200, 132}));
    }

    void stackedAndHiddenBoxes() {
        const TwoImages folder;
        Driver app(folder.path());
        app.draw(left, "apple");
        app.draw(left.shifted(10, 10), "pear");
        app.clickAt({50, 35});
        app.press(Qt::Key_C);
        QCOMPARE(app.document().selectedBox()->label, "apple");
        app.choose("boxFilter", "pear");
        app.press(Qt::Key_A, Qt::ShiftModifier);
        app.press(Qt::Key_Delete);
        QCOMPARE(app.image().boxes.at(0).label, "apple");
        app.press(Qt::Key_H, Qt::ControlModifier);
        app.clickAt({50, 35});
        QVERIFY(app.document().selectedBox() == nullptr);
    }

    void modesAreRememberedAndNumbersPickClasses() {
        const TwoImages folder;
        folder.write("classes.txt", "apple\npear\nfig\n");
        {
            Driver app(folder.path());
            app.press(Qt::Key_3);
            app.drag({10, 10}, {50, 40});
            app.press(Qt::Key_W);
            app.drag({60, 10}, {90, 40});
            app.screenshot("picker");
            QTest::keyClick(app.find<QLineEdit>("className"), Qt::Key_1);
            app.press(Qt::Key_2);
            QVERIFY(folder.read("a.txt").startsWith("2 ") && folder.read("a.txt").contains("\n1 "));
            for (const Qt::Key key : {Qt::Key_A, Qt::Key_R, Qt::Key_N})
                app.press(key, Qt::ControlModifier | Qt::ShiftModifier);
            app.press(Qt::Key_D);
        }
        Driver app(folder.path());
        app.draw({10, 10, 90, 40}, "kiwi");
        app.drag({100, 10}, {120, 90});
        QCOMPARE(app.image().path, "b.png");
        QVERIFY(app.image().boxes.at(1).label == "kiwi" &&
                app.image().boxes[1].box == Box({100, 10, 120, 30}));
    }

    void theViewIsKeptOnRequestAndBrightnessIsOnlyShown() {
        const TwoImages folder;
        Driver app(folder.path());
        auto* canvas = app.find<Canvas>("canvas");
        app.draw(left, "apple");
        app.press(Qt::Key_Z);
        const double zoom = canvas->view().zoom();
        QCOMPARE(canvas->view().toScreen(left).center().toPoint(),
                 canvas->view().centre().toPoint());
        app.press(Qt::Key_V);
        app.press(Qt::Key_D);
        QCOMPARE(canvas->view().zoom(), zoom);
        const auto green = [&] {
            return qGreen(canvas->grab().toImage().pixel(canvas->rect().center()));
        };
        const int plain = green();
        app.press(Qt::Key_B);
        QCOMPARE_GT(green(), plain + 10);
        app.press(Qt::Key_B, Qt::ControlModifier);
        QCOMPARE(green(), plain);
    }

    void hintsAreFixedOrDismissedWithOneKey() {
        const TwoImages folder;
        {
            Driver app(folder.path());
            app.draw(left, "apple");
            app.draw(left.shifted(1, 0), "apple");
            QCOMPARE(app.find<QLabel>("hintTitle")->text(), "Duplicate box");
            app.screenshot("hint");
            app.press(Qt::Key_F);
            QCOMPARE(app.image().boxes.size(), 1U);
            app.press(Qt::Key_Z, Qt::ControlModifier);
            app.press(Qt::Key_F, Qt::ShiftModifier);
        }
        const Driver app(folder.path());
        QVERIFY(app.image().boxes.size() == 2 && app.image().hints.empty());
    }

    void filtersNarrowTheList() {
        const Sandbox folder;
        folder.addScenes(5, 2);
        Driver app(folder.path());
        app.project().indexAll();
        app.press(Qt::Key_D, Qt::ShiftModifier);
        QCOMPARE(app.image().path, "scene-4.jpg");
        app.draw(left, "quince");
        app.press(Qt::Key_O);
        QTest::qWait(300);
        for (const auto& [filter, choice] :
             {std::pair{"classFilter", QString("quince")},
              {"imageFilter", "With occluded"},
              {"personFilter", app.document().session().person().name}}) {
            app.choose(filter, choice);
            QCOMPARE(app.find<QTableView>("images")->model()->rowCount(), 1);
            app.choose(filter, "A");
        }
    }

    void commandsAreFoundByNameAndRebound() {
        const TwoImages folder;
        {
            Driver app(folder.path());
            QSet<QKeySequence> keys;
            for (const QAction* action : Keys::actionsIn(&app.window()))
                for (const QKeySequence& key : action->shortcuts())
                    QVERIFY2(!keys.contains(key) && *keys.insert(key) == key,
                             qPrintable(key.toString()));
            app.press(Qt::Key_K, Qt::ControlModifier);
            app.screenshot("commands");
            app.fill("commandSearch", "next image");
            QTest::keyClick(app.find<QKeySequenceEdit>("commandKey"), Qt::Key_W);
            QCoreApplication::processEvents();
            app.fill("commandSearch", "verify\r");
            QTRY_COMPARE(app.image().review.mark(), std::optional(Mark::Verified));
        }
        Driver app(folder.path());
        app.press(Qt::Key_W);
        QCOMPARE(app.image().path, "b.png");
    }

    void welcomeOffersTheDemoAndRecentProjects() {
        const Sandbox settings;
        Driver app;
        app.screenshot("welcome");
        app.click("demo");
        QTRY_VERIFY(app.window().projectView() != nullptr);
        QCOMPARE(app.project().imageCount(), 212);
        app.press(Qt::Key_D);
        app.press(Qt::Key_W, Qt::ControlModifier);
        auto* recent = app.find<QListWidget>("recent");
        QTest::mouseClick(recent->viewport(), Qt::LeftButton, {},
                          recent->visualItemRect(recent->item(0)).center());
        QCOMPARE(app.image().path, "images/new/scene-002.jpg");
        app.click("guideline");
        QVERIFY(app.find<Guideline>({})->isVisible());
    }
};

QTEST_MAIN(TestEditor)
#include "test_editor.moc"
