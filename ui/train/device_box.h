#pragma once

#include "dataset/core/devices.h"

#include <QComboBox>
#include <QFutureWatcher>

namespace fvrt {

/// Offers the processor and each GPU with its free memory. An item's data is its --device value.
class DeviceBox : public QComboBox {
    Q_OBJECT
public:
    DeviceBox();

    /// Whether the current choice comes to a GPU, as far as is known yet.
    bool usesGpu() const;
    /// Why a machine with an NVIDIA driver offers no GPU.
    QString fault() const { return QString::fromStdString(m_devices.fault); }

Q_SIGNALS:
    void chosen(const QString& device);

protected:
    /// Asks the worker anew, in the background.
    void showEvent(QShowEvent* event) override;

private:
    void list(const DeviceList& devices);

    DeviceList m_devices;
    QFutureWatcher<DeviceList> m_asking;
};

} // namespace fvrt
