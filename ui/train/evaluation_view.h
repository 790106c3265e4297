#pragma once

#include "dataset/jobs/runs.h"
#include "ui/common/widgets.h"

class QComboBox;

namespace fvrt {

class PrPlot;

/// A run's figures, a table of its classes, and their PR curves.
class EvaluationView : public QWidget {
    Q_OBJECT
public:
    EvaluationView();

    void setScores(std::optional<RunScores> scores);

private:
    void draw();

    std::optional<RunScores> m_scores;
    QList<Tile*> m_tiles;
    QLabel* m_note;
    QWidget* m_content;
    QTreeWidget* m_classes;
    QComboBox* m_grouping;
    QComboBox* m_iou;
    PrPlot* m_plot;
};

} // namespace fvrt
