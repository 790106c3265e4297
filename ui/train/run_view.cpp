#include "ui/train/run_view.h"

#include "ui/common/plot.h"

#include <QProgressBar>
#include <QTabWidget>
#include <QtConcurrentRun>

namespace fvrt {
namespace {

QList<double> series(const std::vector<RunEvent>& events, double RunEvent::*field) {
    QList<double> values;
    for (const RunEvent& event : events)
        values.append(event.*field);
    return values;
}

} // namespace

RunView::RunView(Session& session)
    : m_session(session), m_title(label({}, "figure")), m_settings(paragraph()),
      m_state(named(label(), "runState", tr("State"))), m_notice(new Banner("runNotice")),
      m_progress(named(new QProgressBar, "runProgress", tr("Progress"))),
      m_stop(button("stop", tr("Stop"))), m_resume(button("resume", tr("Resume"), "primary")),
      m_suggest(button("suggestWithRun", tr("Suggest boxes"))),
      m_tabs(named(new QTabWidget, "runTabs", tr("Views of the run"))),
      m_lossPlot(new Plot(tr("Epoch"), tr("Loss"))),
      m_scorePlot(new Plot(tr("Epoch"), tr("Score"))), m_evaluation(new EvaluationView) {
    m_lossPlot->setObjectName("lossPlot");
    m_scorePlot->setObjectName("scorePlot");
    m_scorePlot->showLegend(Qt::AlignLeft | Qt::AlignTop);
    m_progress->setTextVisible(false);
    m_progress->setRange(0, 1000);
    m_suggest->setIcon(icon("suggest"));
    m_suggest->setToolTip(tr("Run this model on the whole folder"));
    QHBoxLayout* curves =
        row({card(tr("Training loss"), m_lossPlot), card(tr("Accuracy"), m_scorePlot)});
    curves->setContentsMargins(0, 10, 0, 0);
    m_tabs->addTab(wrapped(curves), tr("Progress"));
    m_tabs->addTab(m_evaluation, tr("Evaluation"));
    m_tabs->addTab(m_server, tr("On a server"));
    QVBoxLayout* whole = column({row({m_title, Stretch(), m_state, m_stop, m_resume, m_suggest}),
                                 m_settings, m_progress, m_notice, m_tabs},
                                16);
    whole->setStretch(4, 1);
    setLayout(whole);

    connect(m_stop, &QPushButton::clicked, this, [this] {
        m_session.attempt([&] { m_worker->stop(); });
        Q_EMIT workerTouched();
    });
    connect(m_resume, &QPushButton::clicked, this, [this] { Q_EMIT resumeRequested(folder()); });
    connect(m_suggest, &QPushButton::clicked, this,
            [this] { Q_EMIT suggestionsRequested(folder()); });
    connect(&m_scoring, &QFutureWatcherBase::finished, this, [this] {
        if (!m_scoring.isCanceled())
            m_evaluation->setScores(m_scoring.result());
    });
}

QString RunView::folder() const {
    return fromPath(m_worker->log().folder().root());
}

void RunView::setWorker(Worker& worker) {
    m_worker = &worker;
    m_title->setText(QFileInfo(folder()).fileName());
    m_title->setToolTip(plainTip(folder()));
    m_unreadable.clear();
    m_description.clear();
    try {
        const Manifest manifest = worker.log().folder().readManifest();
        m_description = Runs::describe(manifest);
        m_server->setRun(folder(), manifest.options.batch);
    } catch (const std::exception& error) {
        m_unreadable = messageOf(error);
    }
    m_scoring.setFuture({});
    m_scoredAt = {};
    m_evaluation->setScores({});
    follow();
    m_tabs->setCurrentIndex(worker.state() == RunState::Finished   ? 1
                            : worker.state() == RunState::Prepared ? 2
                                                                   : 0);
}

void RunView::follow() {
    if (m_worker == nullptr)
        return;
    const RunFollower& log = m_worker->log();
    const RunState state = m_worker->state();
    const QString device = QString::fromStdString(log.started().message);
    m_settings->setText(device.isEmpty() ? m_description
                                         : m_description + ' ' + tr("Device: %1.").arg(device));
    const bool movable =
        state != RunState::Running && state != RunState::Finished && m_unreadable.isEmpty();
    if (!movable && m_tabs->currentWidget() == m_server)
        m_tabs->setCurrentIndex(state == RunState::Finished ? 1 : 0);
    m_tabs->setTabVisible(m_tabs->indexOf(m_server), movable);
    m_state->setText(m_worker->summary() + "  ");
    m_progress->setValue(qRound(log.latest().progress * 1000));
    m_progress->setVisible(state != RunState::Finished);
    m_stop->setVisible(state == RunState::Running);
    m_stop->setEnabled(!m_worker->stopping());
    m_resume->setVisible(state != RunState::Running && state != RunState::Finished);
    m_resume->setText(state == RunState::Prepared ? tr("Start here") : tr("Resume"));
    m_suggest->setEnabled(std::filesystem::exists(log.folder().modelPath()));

    QStringList notices = QStringList{m_unreadable, m_worker->reason()} + toQt(log.notices());
    notices.removeAll(QString());
    notices.removeDuplicates();
    m_notice->present(notices.join('\n'));
    drawCurves();
    loadScores();
}

void RunView::drawCurves() {
    const RunFollower& log = m_worker->log();
    const QColor accent = Theme::current().accent;
    const QList<double> losses = series(log.losses(), &RunEvent::loss);
    m_lossPlot->clearGraphs();
    m_lossPlot->addLine(tr("Loss"), QPen(accent, 1.5), series(log.losses(), &RunEvent::epoch),
                        losses);
    // The first few losses are far above the rest, and would flatten the curve.
    const QList<double> settled = losses.mid(losses.size() / 50);
    m_lossPlot->yAxis->setRange(0, settled.isEmpty() ? 1 : 1.1 * std::ranges::max(settled));

    const QList<double> epochs = series(log.scores(), &RunEvent::epoch);
    m_scorePlot->clearGraphs();
    m_scorePlot
        ->addLine(tr("mAP50"), QPen(accent, 2), epochs, series(log.scores(), &RunEvent::map50))
        ->setScatterStyle({QCPScatterStyle::ssDisc, 6});
    m_scorePlot
        ->addLine(tr("mAP"), QPen(QColor("#4d9be8"), 2, Qt::DashLine), epochs,
                  series(log.scores(), &RunEvent::map))
        ->setScatterStyle({QCPScatterStyle::ssDisc, 6});
    m_scorePlot->yAxis->setRange(0, 1.02);

    const RunEvent& latest = log.latest();
    for (Plot* plot : {m_lossPlot, m_scorePlot}) {
        plot->xAxis->setRange(0, latest.epoch > 0 ? 1.02 * latest.epoch / latest.progress : 1);
        plot->replot(QCustomPlot::rpQueuedReplot);
    }
}

void RunView::loadScores() {
    const RunFolder run = m_worker->log().folder();
    const QDateTime written = QFileInfo(fromPath(run.detectionsPath())).lastModified();
    if (std::exchange(m_scoredAt, written) == written || !m_unreadable.isEmpty())
        return;
    m_scoring.setFuture(QtConcurrent::run([run]() -> std::optional<RunScores> {
        try {
            return Runs::scores(run);
        } catch (const std::exception&) {
            return std::nullopt; // a folder still being copied; its next version is tried again
        }
    }));
}

} // namespace fvrt
