#pragma once

#include "dataset/jobs/predictor.h"
#include "ui/editor/session.h"

#include <QThreadPool>

namespace fvrt {

/// Runs a model over images in the background and stores its suggestions as they arrive.
/// The model stays loaded between requests.
class Suggester : public QObject {
    Q_OBJECT
public:
    explicit Suggester(Session& session);
    ~Suggester() override;

    void start(const QString& weightsFile, const std::vector<int>& images);
    void cancel() { *m_cancelled = true; }
    bool busy() const { return m_busy; }

Q_SIGNALS:
    void busyChanged();
    void progressed(int done, int total);

private:
    void work(const QString& weightsFile, const std::vector<int>& images, const QStringList& files);

    Session& m_session;
    bool m_busy = false;
    /// Shared with jobs that wait in the project.
    std::shared_ptr<std::atomic<bool>> m_cancelled = std::make_shared<std::atomic<bool>>();
    // These two belong to the pool's one thread.
    std::unique_ptr<Predictor> m_predictor;
    QString m_loaded;
    QThreadPool m_pool;
};

} // namespace fvrt
