#pragma once

#include "dataset/jobs/start.h"
#include "ui/train/duration_label.h"
#include "ui/train/options_form.h"
#include "ui/train/run_view.h"
#include "ui/train/start_box.h"

class QListWidget;
class QStackedWidget;

namespace fvrt {

/// Starts runs, and follows every run of the project whether or not this page is in front.
class TrainPage : public QWidget {
    Q_OBJECT
public:
    explicit TrainPage(Session& session);

    /// A line about the run in training, or empty.
    QString activity() const;

Q_SIGNALS:
    void activityChanged();
    void suggestionsRequested(const QString& runFolder);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeSidePanel();
    QString adviceOn(const ModelSpec& model, int ready) const;
    void describeData();
    QStringList activeRuns() const;
    enum class Where { Here, Server };
    void start(Where where);
    void findRuns();
    void poll();
    void showStates();

    Session& m_session;
    OptionsForm* m_form;
    StartBox* m_startFrom;
    Start m_chosenStart;
    QLabel* m_data;
    DurationLabel* m_duration;
    QPushButton* m_start;
    QPushButton* m_prepare;
    QListWidget* m_runs;
    RunView* m_view;
    QStackedWidget* m_views;
    QStringList m_folders;
    QStringList m_withModels;
    bool m_busy = false;
    std::map<QString, Worker> m_workers;
    QTimer m_poll;
};

} // namespace fvrt
