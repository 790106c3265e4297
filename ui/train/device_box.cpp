#include "ui/train/device_box.h"

#include "dataset/jobs/worker.h"

#include <QAbstractItemView>
#include <QtConcurrentRun>

namespace fvrt {

DeviceBox::DeviceBox() {
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    list({});
    connect(this, &QComboBox::currentIndexChanged, this,
            [this] { Q_EMIT chosen(currentData().toString()); });
    connect(&m_asking, &QFutureWatcherBase::finished, this, [this] { list(m_asking.result()); });
}

bool DeviceBox::usesGpu() const {
    return currentData() == "auto" ? m_devices.defaultsToGpu() : currentData() != "cpu";
}

void DeviceBox::showEvent(QShowEvent* event) {
    QComboBox::showEvent(event);
    if (!m_asking.isRunning())
        m_asking.setFuture(QtConcurrent::run(Worker::devices));
}

void DeviceBox::list(const DeviceList& devices) {
    m_devices = devices;
    {
        const QSignalBlocker quiet(this);
        const QVariant before = currentData();
        clear();
        addItem(devices.defaultsToGpu() ? tr("Automatic: GPU 0") : tr("Automatic: CPU"), "auto");
        addItem(tr("CPU"), "cpu");
        QStringList usable;
        for (const GpuInfo& gpu : devices.gpus) {
            if (!gpu.supported())
                continue;
            usable.append(QString::number(gpu.index));
            addItem(tr("GPU %1: %2").arg(usable.back(), Worker::describe(gpu)), usable.back());
        }
        if (usable.size() > 1)
            addItem(tr("All %1 GPUs").arg(usable.size()), usable.join(','));
        setCurrentIndex(std::max(0, findData(before)));
    }
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + 2 * fontMetrics().height());
    Q_EMIT chosen(currentData().toString());
}

} // namespace fvrt
