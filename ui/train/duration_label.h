#pragma once

#include "dataset/core/run_folder.h"

#include <QFutureWatcher>
#include <QJsonObject>
#include <QLabel>
#include <QTimer>

namespace fvrt {

/// Says how long a run will take. Without a time budget, a worker times a few of its updates.
class DurationLabel : public QLabel {
    Q_OBJECT
public:
    DurationLabel();

    /// Nothing is timed while the machine is `busy` with another run.
    void estimate(const Manifest& manifest, bool busy);

private:
    void measure();
    void present();

    TrainOptions m_options;
    double m_batches = 0;
    double m_trainingImages = 0;
    double m_scoredImages = 0;
    bool m_busy = false;
    QStringList m_job;                      ///< the worker's arguments for the present options
    QStringList m_measured;                 ///< those being timed
    QMap<QStringList, QJsonObject> m_paces; ///< the worker's answers; empty if timing failed
    QTimer m_pause;
    QFutureWatcher<QJsonObject> m_timing;
};

} // namespace fvrt
