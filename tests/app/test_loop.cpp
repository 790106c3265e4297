#include "dataset/demo/scene.h"
#include "dataset/jobs/runs.h"
#include "tests/app/driver.h"
#include "ui/common/plot.h"

#include <QTest>

#include <csignal>

using namespace fvrt;
using namespace fvrt::test;

namespace {

constexpr int minutes = 60 * 1000;

QString runState(const Driver& app) {
    return app.find<QLabel>("runState")->text();
}

int pointsIn(const Driver& app, const QString& plot) {
    return app.find<QCustomPlot>(plot)->graph(0)->dataCount();
}

void startTraining(Driver& app, int epochs) {
    app.click("train");
    app.choose("model", "fvrt-detr-n");
    app.fill("epochs", QString::number(epochs));
    app.fill("size", "128");
    app.click("start");
}

} // namespace

class TestLoop : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void labelReviewTrainSuggestReopen() {
        const Sandbox folder;
        folder.addScenes(42, 2);
        const LabelBoxes truth = makeScene(41).boxes;
        std::optional<Driver> app(folder.path("scene-41.jpg"));
        app->addPerson("Annotator 1", Role::Annotator);
        app->addPerson("Annotator 2", Role::Annotator);
        app->addPerson("Senior 1", Role::Senior);

        app->choose("person", "Annotator 1");
        for (size_t i = 1; i < truth.size(); ++i)
            app->draw(truth[i].box, truth[i].label);
        app->press(Qt::Key_O);
        app->click("submit");
        QCOMPARE(app->find<QLabel>("status")->text(), "Submitted");
        app->click("review");
        QVERIFY(!app->find<QPushButton>("accept")->isEnabled());

        app->choose("person", "Annotator 2");
        QCOMPARE(app->image().path, "scene-41.jpg");
        app->fill("comment", "One <fruit> is missing");
        app->click("return");
        app->click("annotate");
        app->choose("person", "Annotator 1");
        QVERIFY(app->find<Banner>("imageNotice")->text().contains("One <fruit> is missing"));
        app->draw(truth[0].box, truth[0].label);
        app->screenshot("returned");
        app->press(Qt::Key_S);
        app->click("review");
        app->choose("person", "Annotator 2");
        app->click("accept");
        app->choose("person", "Senior 1");
        app->screenshot("review");
        app->click("approve");
        QCOMPARE(app->project().image(40).status(), Status::Approved);

        // Training goes on while the window is closed, and can be stopped and resumed.
        startTraining(*app, 90);
        QTRY_VERIFY_WITH_TIMEOUT(pointsIn(*app, "lossPlot") >= 2, 2 * minutes);
        app.emplace(folder.path());
        app->click("train");
        QVERIFY(runState(*app).contains("left"));
        app->click("stop");
        QTRY_VERIFY_WITH_TIMEOUT(runState(*app).startsWith("Stopped"), 2 * minutes);
        QVERIFY(pointsIn(*app, "scorePlot") >= 1);
        app->click("resume");
        QTRY_VERIFY_WITH_TIMEOUT(runState(*app).startsWith("Finished"), 4 * minutes);
        app->screenshot("progress");
        app->find<QTabWidget>("runTabs")->setCurrentIndex(1);
        QTRY_VERIFY(app->find<QCustomPlot>("prPlot")->graphCount() > 3);
        const auto* curves = app->find<QCustomPlot>("prPlot");
        QTRY_VERIFY(curves->graph(curves->graphCount() - 1)->dataMainValue(10) > 0.5);
        app->screenshot("evaluation");
        app->choose("grouping", "By scale");
        QVERIFY(curves->graph(curves->graphCount() - 1)->name().startsWith("Large"));

        app->click("annotate");
        app->fill("imageSearch", "scene-42\r");
        app->click("suggestImage");
        QTRY_VERIFY_WITH_TIMEOUT(!app->image().suggestions.empty(), minutes);
        const auto* list = app->find<QListView>("boxes");
        app->find<QSlider>("confidence")->setValue(95);
        const int confident = list->model()->rowCount();
        app->find<QSlider>("confidence")->setValue(5);
        QCOMPARE_GT(list->model()->rowCount(), confident);
        QCOMPARE(folder.read("scene-42.txt"), "<missing>");
        const Suggestions offered = app->image().suggestions;
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                          list->visualRect(list->model()->index(0, 0)).center());
        app->press(Qt::Key_Y);
        app->press(Qt::Key_N);
        QCOMPARE(folder.read("scene-42.txt").count('\n'), 1);
        const size_t undecided = app->image().suggestions.size();
        QCOMPARE_LE(undecided + 2, offered.size());

        // A copy has no database of its own yet.
        app.reset();
        const Sandbox copy;
        copy.copyFrom(folder.path());
        app.emplace(copy.path("scene-41.jpg"));
        QCOMPARE(app->find<QLabel>("status")->text(), "Approved");
        QCOMPARE(app->image().review.round(), 2);
        QCOMPARE(app->image().boxes.size(), truth.size());
        QVERIFY(app->image().boxes[truth.size() - 2].occluded);
        app->press(Qt::Key_D);
        QVERIFY(app->image().boxes == LabelBoxes{offered.front().label});
        QCOMPARE(app->image().suggestions.size(), undecided);
        app->click("train");
        QVERIFY(runState(*app).startsWith("Finished"));
        app->click("suggestWithRun");
        QTRY_VERIFY_WITH_TIMEOUT(
            !app->project().store().about("scene-41.jpg", "suggestions").empty(), minutes);
    }

    void aWorkerThatDiesIsReportedAndCostsNothing() {
        const Sandbox folder;
        folder.addScenes(5, 1);
        Driver app(folder.path("scene-5.jpg"));
        startTraining(app, 5000);
        const QString run = Runs::list(app.project()).first();
        QTRY_VERIFY_WITH_TIMEOUT(pointsIn(app, "lossPlot") >= 1, 2 * minutes);
        app.click("annotate");
        app.draw({20, 20, 90, 90}, "plum");
        ::kill(workersOf(run).at(0), SIGKILL);
        QTRY_VERIFY(!app.window().findChild<Banner*>("failure")->text().isEmpty());
        QVERIFY(app.find<Banner>("failure")->text().contains("killed"));
        QCOMPARE(folder.read("scene-5.txt").count('\n'), 1);

        app.click("train");
        QFile::remove(run + "/images/1.jpg");
        app.click("resume");
        QTRY_VERIFY_WITH_TIMEOUT(runState(app).startsWith("Failed"), minutes);
        QVERIFY(app.find<Banner>("runNotice")->text().contains("1.jpg: No such file"));
    }
};

QTEST_MAIN(TestLoop)
#include "test_loop.moc"
