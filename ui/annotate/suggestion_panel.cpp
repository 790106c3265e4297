#include "ui/annotate/suggestion_panel.h"

#include "dataset/jobs/runs.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QProgressBar>
#include <QSlider>

#include <numeric>

namespace fvrt {

SuggestionPanel::SuggestionPanel(Document& document, EditorActions& actions)
    : m_document(document), m_actions(actions), m_suggester(document.session()),
      m_models(named(new QComboBox, "models", tr("Model"))) {
    addActions();
    m_models->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    QWidget* asking = wrapped(column({m_models,
                                      row({button(actions["suggestImage"], tr("This image")),
                                           button(actions["suggestFolder"], tr("Whole folder"))}),
                                      makeProgressRow()}));
    QWidget* deciding = wrapped(column({makeThresholdRow(),
                                        row({button(actions["acceptOne"], tr("Accept")),
                                             button(actions["rejectOne"], tr("Reject"))}),
                                        row({button(actions["acceptAll"], tr("Accept all")),
                                             button(actions["rejectAll"], tr("Reject all"))})}));
    QLabel* hint =
        paragraph(tr("Label some images and train a model. It will then suggest boxes here."));
    setLayout(column({label(tr("Suggestions"), "heading"), hint, asking, deciding}));

    const auto showWhatApplies = [=, this] {
        const bool any = m_models->count() > 0 || !m_document.image().suggestions.empty();
        hint->setVisible(!any);
        asking->setVisible(m_models->count() > 0);
        deciding->setVisible(any);
    };
    connect(&document, &Document::changed, this, showWhatApplies);
    connect(&document.session(), &Session::runsChanged, this, [=, this] {
        listModels();
        showWhatApplies();
    });
    connect(&m_suggester, &Suggester::busyChanged, &actions, &EditorActions::updateStates);
    listModels();
    showWhatApplies();
}

void SuggestionPanel::addActions() {
    Document& document = m_document;
    const auto canAsk = [this] {
        return m_models->count() > 0 && !m_suggester.busy() && m_document.index() >= 0;
    };
    const auto hasOne = [&] {
        return document.editable() && !document.selectedSuggestions().empty();
    };
    const auto hasAny = [&] { return document.editable() && !document.suggestions().empty(); };
    // After a decision the next suggestion is selected, so that two keys get through them all.
    const auto selectNext = [&] {
        if (const Suggestions left = document.suggestions(); !left.empty())
            document.select({left.front().label.id});
    };
    m_actions.add("suggestImage", tr("Suggest for This Image"), Qt::Key_P, canAsk,
                  [this] { suggest({m_document.index()}); });
    m_actions.add("suggestFolder", tr("Suggest for the Whole Folder"), {}, canAsk,
                  [this] { suggestForFolder(m_models->currentData().toString()); });
    m_actions.add("acceptOne", tr("Accept Suggestion"), Qt::Key_Y, hasOne, [&, selectNext] {
        document.accept(document.selectedSuggestions());
        selectNext();
    });
    m_actions.add("rejectOne", tr("Reject Suggestion"), Qt::Key_N, hasOne, [&, selectNext] {
        document.reject(document.selectedSuggestions());
        selectNext();
    });
    m_actions.add("acceptAll", tr("Accept All Shown"), Qt::SHIFT | Qt::Key_Y, hasAny,
                  [&] { document.accept(document.suggestions()); });
    m_actions.add("rejectAll", tr("Reject All Shown"), Qt::SHIFT | Qt::Key_N, hasAny,
                  [&] { document.reject(document.suggestions()); });
    connect(&document, &Document::opened, this, selectNext);
}

QLayout* SuggestionPanel::makeThresholdRow() {
    auto* slider = named(new QSlider(Qt::Horizontal), "confidence", tr("Least confidence"));
    QLabel* value = label();
    value->setMinimumWidth(fontMetrics().horizontalAdvance("100%"));
    slider->setFocusPolicy(Qt::TabFocus);
    slider->setRange(qRound(leastSuggestionScore * 100), 95);
    connect(slider, &QSlider::valueChanged, this, [this, value](int percent) {
        value->setText(tr("%1%").arg(percent));
        m_document.setThreshold(percent / 100.0);
    });
    slider->setValue(qRound(m_document.threshold() * 100));
    return row({label(tr("Confidence"), "muted"), slider, value});
}

QWidget* SuggestionPanel::makeProgressRow() {
    auto* bar = named(new QProgressBar, "suggestProgress", tr("Images done"));
    bar->setTextVisible(false);
    QPushButton* cancel = button("cancelSuggesting", tr("Cancel"));
    QWidget* whole = wrapped(row({bar, cancel}));
    whole->hide();
    connect(cancel, &QPushButton::clicked, &m_suggester, &Suggester::cancel);
    connect(&m_suggester, &Suggester::busyChanged, whole,
            [this, whole] { whole->setVisible(m_suggester.busy()); });
    connect(&m_suggester, &Suggester::progressed, bar, [bar](int done, int total) {
        bar->setRange(0, done == 0 ? 0 : total);
        bar->setValue(done);
    });
    return whole;
}

void SuggestionPanel::listModels() {
    // The newest model is the default, but a person's own choice stays.
    const QVariant chosen = m_models->currentIndex() > 0 ? m_models->currentData() : QVariant();
    m_models->clear();
    for (const QString& folder : Runs::list(m_document.project()))
        if (std::filesystem::exists(RunFolder(toPath(folder)).modelPath()))
            m_models->addItem(QFileInfo(folder).fileName(), folder);
    m_models->setCurrentIndex(std::max(0, m_models->findData(chosen)));
    m_actions.updateStates();
}

void SuggestionPanel::suggest(const std::vector<int>& images) {
    m_document.session().attempt([&] {
        m_suggester.start(
            Runs::weightsFile(m_document.project(), m_models->currentData().toString()), images);
    });
}

void SuggestionPanel::suggestForFolder(const QString& runFolder) {
    m_models->setCurrentIndex(m_models->findData(runFolder));
    const Project& project = m_document.project();
    std::vector<int> images(project.imageCount());
    std::iota(images.begin(), images.end(), 0);
    std::erase_if(images, [&](int i) { return project.image(i).deleted; });
    std::stable_partition(images.begin(), images.end(),
                          [&](int i) { return !project.image(i).review.finished(); });
    suggest(images);
}

} // namespace fvrt
