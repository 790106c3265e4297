#include "ui/train/train_page.h"

#include "dataset/demo/demo.h"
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
      m_startFrom(named(new QComboBox, "startFrom", tr("Start from"))), m_data(paragraph()),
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
    m_startFrom->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_startFrom->setToolTip(tr("An earlier run of the same model; classes carry over by name"));
    m_startFrom->addItem(tr("Scratch"));
    m_form->addField(tr("Start from"), m_startFrom);
    m_runs->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_runs->setMinimumHeight(110);
    QVBoxLayout* layout = column({label(tr("New run"), "heading"), m_form, m_data, m_start,
                                  m_prepare, label(tr("Runs"), "heading"), m_runs},
                                 14);
    layout->insertSpacing(5, 10);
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

void TrainPage::describeData() {
    if (!isVisible())
        return;
    const Statistics statistics(m_session.project());
    const bool approvedOnly = m_form->options().labels == "approved";
    const int ready = approvedOnly ? statistics.approved : statistics.finished;
    QString text =
        (approvedOnly ? tr("Approved images: %L1 of %L2.") : tr("Finished images: %L1 of %L2."))
            .arg(ready)
            .arg(m_session.project().imageCount());
    if (ready == 0)
        text += ' ' + tr("There is nothing to learn from yet.");
    else if (statistics.count(Subset::Val) == 0)
        text += ' ' + tr("A fifth will be set aside for validation.");
    if (m_form->options().model != modelNames().front())
        text += ' ' + (m_form->device().usesGpu()
                           ? tr("This size needs thousands of images.")
                           : tr("This size needs thousands of images and days on a CPU."));
    if (!m_form->device().fault().isEmpty())
        text += ' ' + m_form->device().fault();
    m_data->setText(text);
    m_start->setEnabled(ready > 0);
    m_prepare->setEnabled(ready > 0);
}

void TrainPage::start(Where where) {
    m_session.attempt([&] {
        Project& project = m_session.project();
        const QString earlier = m_startFrom->currentData().toString();
        TrainOptions options = m_form->options();
        if (where == Where::Server)
            options.device = "cuda";
        const RunPlan plan =
            Runs::plan(project, options, {},
                       earlier.isEmpty() ? earlier : Runs::weightsFile(project, earlier));
        std::optional<std::vector<Problem>> skipped;
        runWithProgress(this, tr("Preparing the images…"),
                        [&](const Progress& progress) { skipped = Runs::write(plan, progress); });
        if (!skipped)
            return;
        for (const Problem& problem : *skipped)
            project.reportUnreadable(project.indexOf(problem.file), problem.message);
        findRuns();
        m_runs->setCurrentRow(static_cast<int>(m_folders.indexOf(plan.folder)));
        if (where == Where::Here)
            m_workers.at(plan.folder).start();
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
        const QVariant chosen = m_startFrom->currentData();
        while (m_startFrom->count() > 1)
            m_startFrom->removeItem(1);
        for (const QString& folder : withModels)
            m_startFrom->addItem(QFileInfo(folder).fileName(), folder);
        m_startFrom->setCurrentIndex(std::max(0, m_startFrom->findData(chosen)));
        Q_EMIT m_session.runsChanged();
    }
    m_view->follow();
    Q_EMIT activityChanged();
}

QString TrainPage::activity() const {
    for (const auto& [folder, worker] : m_workers)
        if (worker.state() == RunState::Running)
            return worker.summary();
    return {};
}

} // namespace fvrt
