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

} // namespace fvrt
