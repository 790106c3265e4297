#pragma once

#include "dataset/jobs/runs.h"
#include "ui/common/plot.h"

namespace fvrt {

/// Precision against recall, by class or by scale.
class PrPlot : public Plot {
    Q_DECLARE_TR_FUNCTIONS(PrPlot)
public:
    explicit PrPlot(const Theme& theme = Theme::current());

    /// Every class and their mean. A `chosen` class stands out from the rest.
    void showClasses(const RunScores& scores, std::size_t iouStep, std::optional<int> chosen = {});
    /// Small, medium and large boxes, of one class or of all.
    void showScales(const RunScores& scores, std::size_t iouStep, std::optional<int> chosen = {});

    /// Writes pr-by-class.png and pr-by-scale.png, at IoU 0.5, and returns their paths.
    static QStringList exportPictures(const RunScores& scores, const QString& folder);

private:
    void begin(const Evaluation& evaluation, std::size_t iouStep, std::optional<int> chosen);
    QCPGraph* addCurve(const Evaluation& evaluation, Scale scale, std::size_t iouStep,
                       std::optional<int> label, const QString& name, const QPen& pen);
};

} // namespace fvrt
