#include "ui/common/task.h"

#include <QCoreApplication>
#include <QEventLoop>
#include <QProgressBar>
#include <QProgressDialog>
#include <QTimer>

#include <future>

namespace fvrt {

void runWithProgress(QWidget* parent, const QString& title,
                     const std::function<void(const Progress&)>& work) {
    QProgressDialog dialog(title, QCoreApplication::translate("Task", "Cancel"), 0, 100, parent);
    dialog.findChild<QProgressBar*>()->setTextVisible(false);
    dialog.setWindowModality(Qt::ApplicationModal);
    dialog.setAutoReset(false);
    dialog.setMinimumWidth(360);
    dialog.show();

    std::atomic<int> percent = 0;
    std::atomic<bool> cancelled = false;
    std::future<void> result = std::async(std::launch::async, work, [&](int done, int total) {
        percent = static_cast<int>(100LL * done / total);
        return !cancelled;
    });
    QEventLoop loop;
    QTimer timer;
    QObject::connect(&timer, &QTimer::timeout, &loop, [&] {
        cancelled = dialog.wasCanceled();
        if (result.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
            loop.quit();
        else if (!cancelled)
            dialog.setValue(percent);
    });
    timer.start(30);
    loop.exec();
    result.get();
}

void runOnProject(QWidget* parent, Project& project, const QString& title,
                  const Project::Job& job) {
    QProgressDialog dialog(title, {}, 0, 0, parent);
    dialog.setWindowModality(Qt::ApplicationModal);
    dialog.setMinimumDuration(400);
    dialog.setValue(0);
    std::exception_ptr failure;
    std::atomic<bool> done = false;
    project.later([&](Bookkeeper& books) {
        try {
            job(books);
        } catch (const std::exception&) {
            failure = std::current_exception();
        }
        done = true;
    });
    while (!done) // the user's input waits, since it may rest on what the job changes
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents |
                                        QEventLoop::ExcludeUserInputEvents);
    project.settle();
    if (failure)
        std::rethrow_exception(failure);
}

void indexWithProgress(QWidget* parent, Project& project) {
    runOnProject(parent, project, QCoreApplication::translate("Task", "Reading the labels…"),
                 [](Bookkeeper& books) { books.indexFor(-1); });
}

} // namespace fvrt
