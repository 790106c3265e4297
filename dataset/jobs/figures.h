#pragma once

#include "dataset/core/metrics.h"

#include <QList>
#include <QString>

namespace fvrt {

struct Figure {
    QString key; ///< in JSON output
    QString title;
    std::optional<double> value;
};

/// The figures that the window and the command line both report.
QList<Figure> headlineFigures(const Evaluation& evaluation);
/// A sentence on what those figures were measured on, and how.
QString scoringTerms(const Evaluation& evaluation);

} // namespace fvrt
