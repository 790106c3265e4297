#include "ui/train/evaluation_view.h"

#include "dataset/jobs/figures.h"
#include "ui/train/pr_plot.h"

#include <QComboBox>

namespace fvrt {

EvaluationView::EvaluationView()
    : m_note(paragraph()),
      m_classes(
          table("classScores", {tr("Class"), tr("Boxes"), tr("AP50"), tr("AP"), tr("P"), tr("R")})),
      m_grouping(named(new QComboBox, "grouping", tr("Curves"))),
      m_iou(named(new QComboBox, "iou", tr("IoU threshold"))), m_plot(new PrPlot) {
    m_plot->setObjectName("prPlot");
    QHBoxLayout* tiles = row({});
    for (const Figure& figure : headlineFigures({})) {
        m_tiles.append(new Tile(figure.title));
        tiles->addWidget(m_tiles.last());
    }
    m_grouping->addItems({tr("By class"), tr("By scale")});
    for (std::size_t step = 0; step < iouSteps; ++step)
        m_iou->addItem(tr("IoU %L1").arg(0.5 + 0.05 * static_cast<double>(step), 0, 'f', 2));
    m_classes->sortByColumn(1, Qt::DescendingOrder);
    m_classes->setSortingEnabled(true);

    QWidget* curves = wrapped(
        column({row({label(tr("Precision and recall"), "heading"), Stretch(), m_grouping, m_iou}),
                m_plot},
               12),
        "card");
    QHBoxLayout* lower = row({wrapped(column({m_classes}, 8), "card"), curves});
    lower->setStretch(0, 4);
    lower->setStretch(1, 5);
    m_content = wrapped(column({tiles, lower}));
    QVBoxLayout* whole = column({m_content, m_note});
    whole->setContentsMargins(0, 10, 0, 0);
    whole->setStretch(0, 1);
    setLayout(whole);

    connect(m_grouping, &QComboBox::currentIndexChanged, this, &EvaluationView::draw);
    connect(m_iou, &QComboBox::currentIndexChanged, this, &EvaluationView::draw);
    connect(m_classes, &QTreeWidget::currentItemChanged, this, &EvaluationView::draw);
    setScores({});
}

void EvaluationView::setScores(std::optional<RunScores> scores) {
    const QString chosen = m_classes->currentItem() ? m_classes->currentItem()->text(0) : QString();
    m_scores.reset();
    m_classes->clear();
    m_content->setVisible(scores.has_value());
    if (!scores)
        return m_note->setText(tr("Scores appear here once the run has been evaluated."));

    const Evaluation& evaluation = scores->evaluation;
    const QList<Figure> figures = headlineFigures(evaluation);
    for (int i = 0; i < figures.size(); ++i)
        m_tiles[i]->setValue(figureText(figures[i].value));
    m_note->setText(
        (scores->onTrainingImages
             ? tr("Scored on the training images, for want of validation images, so the "
                  "figures flatter the model. ")
             : QString()) +
        scoringTerms(evaluation));

    const auto addScores = [&](const QString& name, std::optional<int> label,
                               std::optional<double> precision, std::optional<double> recall) {
        QTreeWidgetItem* item =
            addRow(m_classes, {name, evaluation.truths(Scale::All, label),
                               figureText(evaluation.averagePrecision(Scale::All, iou50, label)),
                               figureText(evaluation.averagePrecision(Scale::All, {}, label)),
                               figureText(precision), figureText(recall)});
        item->setData(0, Qt::UserRole, label.value_or(-1));
        item->setIcon(0, swatch(label ? classColour(*label) : Theme::current().text));
        if (name == chosen)
            m_classes->setCurrentItem(item);
    };
    addScores(tr("All classes"), {}, evaluation.precision, evaluation.recall);
    for (int label = 0; label < scores->classes.size(); ++label)
        addScores(scores->classes[label], label, evaluation.classes[label].precision,
                  evaluation.classes[label].recall);
    m_scores = std::move(scores);
    draw();
}

void EvaluationView::draw() {
    if (!m_scores)
        return;
    const QTreeWidgetItem* item = m_classes->currentItem();
    const int label = item != nullptr ? item->data(0, Qt::UserRole).toInt() : -1;
    const std::optional<int> chosen = label < 0 ? std::nullopt : std::optional(label);
    const auto iouStep = static_cast<std::size_t>(m_iou->currentIndex());
    if (m_grouping->currentIndex() == 0)
        m_plot->showClasses(*m_scores, iouStep, chosen);
    else
        m_plot->showScales(*m_scores, iouStep, chosen);
}

} // namespace fvrt
