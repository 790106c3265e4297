#pragma once

#include "dataset/jobs/worker.h"
#include "ui/editor/session.h"
#include "ui/train/evaluation_view.h"
#include "ui/train/server_view.h"

#include <QFutureWatcher>

class QProgressBar;
class QTabWidget;

namespace fvrt {

class Plot;

/// One run: its state and controls, its live curves and its evaluation.
class RunView : public QWidget {
    Q_OBJECT
public:
    explicit RunView(Session& session);

    /// `worker` must outlive this view.
    void setWorker(Worker& worker);
    /// Shows what the worker last reported.
    void follow();

Q_SIGNALS:
    void workerTouched();
    void resumeRequested(const QString& runFolder);
    void suggestionsRequested(const QString& runFolder);

private:
    QString folder() const;
    void drawCurves();
    void loadScores();

    Session& m_session;
    Worker* m_worker = nullptr;
    QString m_description;
    QString m_unreadable; ///< why the run's manifest cannot be read, if so
    QLabel* m_title;
    QLabel* m_settings;
    QLabel* m_state;
    Banner* m_notice;
    QProgressBar* m_progress;
    QPushButton* m_stop;
    QPushButton* m_resume;
    QPushButton* m_suggest;
    QTabWidget* m_tabs;
    Plot* m_lossPlot;
    Plot* m_scorePlot;
    EvaluationView* m_evaluation;
    ServerView* m_server = new ServerView;
    QFutureWatcher<std::optional<RunScores>> m_scoring;
    QDateTime m_scoredAt;
};

} // namespace fvrt
