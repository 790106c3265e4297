#pragma once

#include "dataset/core/devices.h"
#include "dataset/core/run_events.h"

#include <QCoreApplication>

namespace fvrt {

/// Controls the `fvrt-worker` that trains one run, through the run's folder alone.
class Worker {
    Q_DECLARE_TR_FUNCTIONS(Worker)
public:
    /// The executable beside this program, or on the PATH. Throws Error if there is none.
    static QString program();
    /// Runs a worker to its end and returns what it printed. Throws Error if it fails.
    static QByteArray ask(const QStringList& arguments);
    /// Asks a worker, which takes a second or so. Thread-safe.
    static DeviceList devices();
    /// What devices() last found; it is called if it never was.
    static DeviceList knownDevices();
    static QString describe(const GpuInfo& gpu);

    explicit Worker(const QString& runFolder);

    /// Starts or resumes training in a process that outlives this one. With no `device`, it takes
    /// the run's own, or chooses one if this machine lacks that.
    /// It waits its turn until the runs in `after` have ended.
    void start(const QString& device = {}, const QStringList& after = {});
    /// Asks the worker to save and end.
    void stop();
    bool stopping() const;

    /// Returns whether anything changed.
    bool refresh();
    const RunFollower& log() const { return m_log; }
    /// Like the log's state, but Running from the moment of start().
    RunState state() const;
    /// Why it failed or died.
    QString reason() const;

    /// One line on where the run stands: its state, time and latest score.
    QString summary() const;

private:
    /// Whether the log ends in the middle of training on another machine.
    bool elsewhere() const;

    RunFollower m_log;
    qint64 m_launched = 0; ///< the process id, until the run's folder shows signs of it
    bool m_neverStarted = false;
};

} // namespace fvrt
