#include "ui/train/train_page.h"

#include "dataset/demo/demo.h"
#include "dataset/jobs/hub.h"
#include "dataset/project/statistics.h"
#include "ui/common/task.h"

#include <QComboBox>
#include <QListWidget>
#include <QScrollArea>
#include <QStackedWidget>

namespace fvrt {

TrainPage::TrainPage(Session& session)
    : m_session(session),
      m_form(new OptionsForm(Demo::isDemo(session.project().root()) ? Demo::options()
                                                                    : TrainOptions())),
      m_startFrom(named(new StartBox, "startFrom", tr("Start from"))),
      m_data(named(paragraph(), "plan", tr("The new run"))),
      m_duration(named(new DurationLabel, "duration", tr("Duration"))),
      m_start(button("start", tr("Start training"), "primary")),
      m_prepare(button("prepare", tr("Prepare for a server"))),
      m_runs(named(new QListWidget, "runs", tr("Runs"))), m_view(new RunView(session)),
      m_views(new QStackedWidget) {
    QLabel* empty = paragraph(tr("No model has been trained yet.\nPress Start training. You can go "
                                 "on labelling, or close the window, while it runs."));
    empty->setAlignment(Qt::AlignCenter);
    m_views->addWidget(empty);
    m_views->addWidget(m_view);
    QHBoxLayout* whole = row({makeSidePanel(), m_views});
    whole->setSpacing(0);
    setLayout(whole);

    connect(m_start, &QPushButton::clicked, this, [this] { start(Where::Here); });
    connect(m_prepare, &QPushButton::clicked, this, [this] { start(Where::Server); });
    connect(m_form, &OptionsForm::changed, this, &TrainPage::describeData);
    connect(m_startFrom, &StartBox::changed, this, [this] {
        m_session.attempt([&] {
            m_chosenStart = Start::find(m_session.project(), {}, m_startFrom->from());
            if (!m_chosenStart.model.empty())
                m_form->setModel(modelSpec(m_chosenStart.model));
        });
        describeData();
    });
    connect(m_view, &RunView::resumeRequested, this, [this](const QString& folder) {
        m_session.attempt([&] { m_workers.at(folder).start({}, activeRuns()); });
        showStates();
    });
    connect(&session, &Session::contentChanged, this, &TrainPage::describeData);
    connect(m_view, &RunView::workerTouched, this, &TrainPage::showStates);
    connect(m_view, &RunView::suggestionsRequested, this, &TrainPage::suggestionsRequested);
    connect(m_runs, &QListWidget::currentRowChanged, this, [this](int row) {
        m_views->setCurrentIndex(row < 0 ? 0 : 1);
        if (row >= 0)
            m_view->setWorker(m_workers.at(m_folders[row]));
    });
    connect(&m_poll, &QTimer::timeout, this, &TrainPage::poll);
    m_poll.start(500);
    findRuns();
}

QWidget* TrainPage::makeSidePanel() {
    m_form->addField(tr("Start from"), m_startFrom);
    m_runs->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_runs->setMinimumHeight(110);
    m_runs->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    QVBoxLayout* layout = column({label(tr("New run"), "heading"), m_form, m_data, m_duration,
                                  m_start, m_prepare, label(tr("Runs"), "heading"), m_runs},
                                 14);
    layout->setStretchFactor(m_runs, 1);
    layout->insertSpacing(6, 10);
    m_prepare->setToolTip(
        tr("Write the run without starting it, and show the commands that train it over ssh"));
    auto* scroller = new QScrollArea;
    scroller->setWidgetResizable(true);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroller->setWidget(wrapped(layout, "panel"));
    scroller->setFixedWidth(std::max(310, fontMetrics().averageCharWidth() * 44));
    return scroller;
}

void TrainPage::showEvent(QShowEvent* /*event*/) {
    describeData();
}

QString TrainPage::adviceOn(const ModelSpec& model, int ready) const {

    QStringList sentences;
    if (const std::optional<Published> weights = Hub::find(m_startFrom->from()))
        sentences.append(Hub::terms(*weights));
    else if (m_startFrom->from() == "scratch" && !Demo::isDemo(m_session.project().root()))
        sentences.append(Runs::scratchWarning(model, ready));
    sentences.append(m_form->device().fault());
    sentences.removeAll(QString());
    return sentences.join(' ');
}

QStringList TrainPage::activeRuns() const {
    QStringList folders;
    for (const auto& [folder, worker] : m_workers)
        if (worker.state() == RunState::Running)
            folders.append(folder);
    return folders;
}

void TrainPage::describeData() {
    if (!isVisible())
        return;
    const TrainOptions& options = m_form->options();
    const Statistics statistics(m_session.project());
    const bool approvedOnly = options.labels == "approved";
    const int ready = approvedOnly ? statistics.approved : statistics.finished;
    QString text =
        (approvedOnly ? tr("Approved images: %L1 of %L2.") : tr("Finished images: %L1 of %L2."))
            .arg(ready)
            .arg(m_session.project().imageCount());
    if (ready == 0)
        text += ' ' + tr("There is nothing to learn from yet.");
    else if (statistics.count(Subset::Val) == 0 && ready >= 5)
        text += ' ' + tr("A fifth will be set aside for validation.");
    const bool busy = !activeRuns().isEmpty();
    bool possible = ready > 0;
    try {
        checkOptions(options);
        m_startFrom->setModel(modelOf(options));
        if (!m_chosenStart.suits(modelOf(options)))
            m_startFrom->forgetChoice();
        text += ' ' + adviceOn(modelOf(options), ready);
        const int gpus = std::max(static_cast<int>(namedGpus(options.device).size()),
                                  m_form->device().usesGpu() ? 1 : 0);
        if (possible)
            m_duration->estimate(Runs::preview(m_session.project(), options, gpus), busy);
    } catch (const std::invalid_argument& error) {
        text = tr("The %1.").arg(messageOf(error));
        possible = false;
    }
    m_data->setText(text);
    m_duration->setVisible(possible);
    m_start->setText(busy ? tr("Add to the queue") : tr("Start training"));
    m_start->setEnabled(possible);
    m_prepare->setEnabled(possible);
}

void TrainPage::start(Where where) {
    m_session.attempt([&] {
        Project& project = m_session.project();

        TrainOptions options = m_form->options();
        if (where == Where::Server)
            options.device = "cuda";
        const RunPlan plan =
            Runs::plan(project, options, {}, Start::find(project, options, m_startFrom->from()));
        std::optional<std::vector<Problem>> skipped;
        const bool downloads = plan.start.published && Hub::folder(plan.start.title()).isEmpty();
        runWithProgress(this,
                        downloads ? tr("Downloading the weights, then preparing the images…")
                                  : tr("Preparing the images…"),
                        [&](const Progress& progress) { skipped = Runs::write(plan, progress); });
        if (!skipped)
            return;
        for (const Problem& problem : *skipped)
            project.reportUnreadable(project.indexOf(problem.file), problem.message);
        findRuns();
        m_runs->setCurrentRow(static_cast<int>(m_folders.indexOf(plan.folder)));
        if (where == Where::Here)
            m_workers.at(plan.folder).start({}, activeRuns());
        showStates();
    });
}

void TrainPage::findRuns() {
    const QStringList folders = Runs::list(m_session.project());
    if (folders == m_folders)
        return;
    for (const QString& folder : folders)
        m_workers.try_emplace(folder, folder);
    const QString shown = m_folders.value(m_runs->currentRow());
    m_runs->setCurrentRow(-1);
    m_runs->clear();
    m_folders = folders;
    m_runs->addItems(folders);
    if (!folders.isEmpty())
        m_runs->setCurrentRow(std::max(0, static_cast<int>(folders.indexOf(shown))));
    showStates();
}

void TrainPage::poll() {
    const bool fine = m_session.attempt([&] {
        findRuns();
        bool changed = false;
        for (auto& [folder, worker] : m_workers) {
            const bool wasRunning = worker.state() == RunState::Running;
            changed = worker.refresh() || changed;
            if (wasRunning && !worker.reason().isEmpty() && !isVisible())
                Q_EMIT m_session.failed(tr("Training of %1 ended. %2")
                                            .arg(QFileInfo(folder).fileName(), worker.reason()));
        }
        if (changed)
            showStates();
    });
    m_poll.setInterval(fine ? 500 : 30000);
}

void TrainPage::showStates() {
    QStringList withModels;
    for (int row = 0; row < m_folders.size(); ++row) {
        const Worker& worker = m_workers.at(m_folders[row]);
        m_runs->item(row)->setText(QFileInfo(m_folders[row]).fileName() + '\n' + worker.summary());
        if (std::filesystem::exists(worker.log().folder().modelPath()))
            withModels.append(m_folders[row]);
    }
    if (std::exchange(m_withModels, withModels) != withModels) {
        m_startFrom->setRuns(withModels);
        Q_EMIT m_session.runsChanged();
    }
    if (const bool busy = !activeRuns().isEmpty(); std::exchange(m_busy, busy) != busy)
        describeData();
    m_view->follow();
    Q_EMIT activityChanged();
}

QString TrainPage::activity() const {
    for (const auto& [folder, worker] : m_workers)
        if (worker.state() == RunState::Running &&
            worker.log().latest().kind != RunEvent::Kind::Queued)
            return worker.summary();
    return {};
}

} // namespace fvrt
