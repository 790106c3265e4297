#pragma once

#include "ui/train/options_form.h"
#include "ui/train/run_view.h"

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
    void describeData();
    enum class Where { Here, Server };
    void start(Where where);
    void findRuns();
    void poll();
    void showStates();

    Session& m_session;
    OptionsForm* m_form;
    QComboBox* m_startFrom;
    QLabel* m_data;
    QPushButton* m_start;
    QPushButton* m_prepare;
    QListWidget* m_runs;
    RunView* m_view;
    QStackedWidget* m_views;
    QStringList m_folders;
    QStringList m_withModels;
    std::map<QString, Worker> m_workers;
    QTimer m_poll;
};

} // namespace fvrt
