// Times the real window on a folder, which it may edit:
// bench_editor open|step|index|drag IMAGES [a folder that keeps the database between runs]
#include "tests/app/driver.h"
#include "ui/annotate/canvas.h"

#include <QApplication>
#include <QComboBox>
#include <QJsonDocument>
#include <QTest>
#include <sys/resource.h>

#include <iostream>

using namespace fvrt;
using namespace fvrt::test;

namespace {

/// Until the window has been painted.
double milliseconds(const std::function<void()>& work) {
    QElapsedTimer clock;
    clock.start();
    work();
    QCoreApplication::processEvents();
    return static_cast<double>(clock.nsecsElapsed()) / 1e6;
}

/// The median and the longest.
void report(QJsonObject& json, const QString& name, int count,
            const std::function<double(int)>& once) {
    std::vector<double> times(count);
    for (int i = 0; i < count; ++i)
        times[i] = once(i);
    std::ranges::sort(times);
    json[name + "_ms"] = times[count / 2];
    json[name + "_longest_ms"] = times.back();
}

void key(Qt::Key code) {
    QTest::keyClick(QApplication::focusWidget(), code);
}

void timeSteps(Driver& app, QJsonObject& json) {
    report(json, "prefetched", 15, [](int) {
        QTest::qWait(400);
        return milliseconds([] { key(Qt::Key_D); });
    });
    report(json, "step", 15, [&](int i) {
        QTest::qWait(400);
        return milliseconds([&] { app.document().open(i % 2 == 0 ? i / 2 : i / 2 + 11); });
    });
}

void timeIndexing(Driver& app, QJsonObject& json) {
    QElapsedTimer clock;
    clock.start();
    double longest = 0;
    while (app.project().overview().indexed < app.project().imageCount()) {
        longest = std::max(longest, milliseconds([] {}));
        QThread::usleep(100);
    }
    json["indexed_s"] = static_cast<double>(clock.elapsed()) / 1000;
    json["longest_stall_ms"] = longest;
    const std::array<const char*, 3> ids{"classFilter", "imageFilter", "personFilter"};
    report(json, "filter", 27, [&](int i) {
        auto* box = app.find<QComboBox>(ids[i % 3]);
        box->setCurrentIndex(i / 3 % box->count());
        return milliseconds([&] { Q_EMIT box->activated(box->currentIndex()); });
    });
    for (const char* id : ids)
        app.choose(id, "A");
}

void timeDragging(Driver& app, QJsonObject& json) {
    auto* canvas = app.find<Canvas>("canvas");
    const Box box = app.image().boxes.at(0).box;
    const QPointF centre(box.centreX(), box.centreY());
    const auto frame = [&](QEvent::Type type, int offset) {
        return milliseconds([&] { app.point(type, centre + QPointF(offset, offset)); });
    };
    frame(QEvent::MouseButtonPress, 0);
    report(json, "drag", 120, [&](int i) { return frame(QEvent::MouseMove, 20 + i); });
    frame(QEvent::MouseButtonRelease, 140);
    const double fitted = canvas->view().zoom();
    report(json, "zoom", 120,
           [&](int i) { return milliseconds([&] { canvas->zoomTo(fitted * (1 + i / 40.0)); }); });
}

void timeSaving(QJsonObject& json) {
    report(json, "edit", 40, [](int) {
        QTest::qWait(20);
        return milliseconds([] { key(Qt::Key_O); });
    });
}

} // namespace

int main(int argc, char** argv) try {
    const QApplication application(argc, argv);
    const QStringList words = QApplication::arguments();
    const Sandbox settings;
    if (words.size() > 3)
        qputenv("XDG_DATA_HOME", words[3].toUtf8());
    Driver app;
    QJsonObject json{{"open_ms", milliseconds([&] { app.window().open(words.value(2)); })}};
    if (app.window().projectView() == nullptr)
        return 2;
    if (words[1] == "step")
        timeSteps(app, json);
    if (words[1] == "index")
        timeIndexing(app, json);
    if (words[1] == "drag")
        timeDragging(app, json);
    if (words[1] == "index" || words[1] == "drag")
        timeSaving(json);
    app.project().settle();
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    json["peak_mb"] = static_cast<int>(usage.ru_maxrss / 1024);
    std::cout << QJsonDocument(json).toJson(QJsonDocument::Compact).toStdString() << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
