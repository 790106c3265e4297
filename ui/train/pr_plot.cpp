#include "ui/train/pr_plot.h"

#include "ui/common/widgets.h"

namespace fvrt {

PrPlot::PrPlot(const Theme& theme) : Plot(tr("Recall"), tr("Precision"), theme) {
    xAxis->setRange(0, 1.01);
    yAxis->setRange(0, 1.02);
}

/// Good curves leave the bottom left free, and poor ones the top right.
void PrPlot::begin(const Evaluation& evaluation, std::size_t iouStep, std::optional<int> chosen) {
    clearGraphs();
    const bool good = evaluation.averagePrecision(Scale::All, iouStep, chosen) > 0.6;
    showLegend(good ? Qt::AlignLeft | Qt::AlignBottom : Qt::AlignRight | Qt::AlignTop);
}

QCPGraph* PrPlot::addCurve(const Evaluation& evaluation, Scale scale, std::size_t iouStep,
                           std::optional<int> label, const QString& name, const QPen& pen) {
    const std::optional<PrCurve> curve = evaluation.curve(scale, iouStep, label);
    if (!curve)
        return nullptr;
    QList<double> recalls;
    for (std::size_t step = 0; step < recallSteps; ++step)
        recalls.append(static_cast<double>(step) / (recallSteps - 1));
    const QString score = figureText(evaluation.averagePrecision(scale, iouStep, label));
    return addLine(tr("%1, AP %2").arg(name, score), pen, recalls, {curve->begin(), curve->end()});
}

void PrPlot::showClasses(const RunScores& scores, std::size_t iouStep, std::optional<int> chosen) {
    constexpr int mostInLegend = 8;
    begin(scores.evaluation, iouStep, chosen);
    for (int label = 0; label < scores.classes.size(); ++label) {
        QColor colour = classColour(label).darker(theme().dark ? 100 : 125);
        if (chosen && chosen != label)
            colour.setAlpha(55);
        QCPGraph* line = addCurve(scores.evaluation, Scale::All, iouStep, label,
                                  scores.classes[label], QPen(colour, chosen == label ? 3 : 1.4));
        const bool listed =
            chosen ? chosen == label : height() > 700 || scores.classes.size() <= mostInLegend;
        if (line != nullptr && !listed)
            line->removeFromLegend();
    }
    addCurve(scores.evaluation, Scale::All, iouStep, {}, tr("All classes"),
             QPen(theme().text, chosen ? 1.5 : 3));
    replot();
}

void PrPlot::showScales(const RunScores& scores, std::size_t iouStep, std::optional<int> chosen) {
    const QStringList names{tr("All sizes"), tr("Small"), tr("Medium"), tr("Large")};
    const QList<QPen> pens{QPen(theme().text, 3), QPen(QColor("#ee6a55"), 2, Qt::DotLine),
                           QPen(QColor("#4d9be8"), 2, Qt::DashLine), QPen(theme().accent, 2)};
    begin(scores.evaluation, iouStep, chosen);
    for (const Scale scale : allScales) {
        const auto i = static_cast<int>(scale);
        addCurve(scores.evaluation, scale, iouStep, chosen,
                 tr("%1 (boxes: %L2)").arg(names[i]).arg(scores.evaluation.truths(scale, chosen)),
                 pens[i]);
    }
    replot();
}

QStringList PrPlot::exportPictures(const RunScores& scores, const QString& folder) {
    QDir().mkpath(folder);
    PrPlot plot(Theme::make(false));
    plot.resize(1000, 760);
    plot.yAxis->setLabel(tr("Precision at IoU 0.5"));
    QStringList paths;
    const auto save = [&](const char* name) {
        paths.append(QDir(folder).filePath(name));
        if (!plot.savePng(paths.last(), plot.width(), plot.height(), 1.5))
            throw Error(tr("%1 cannot be written.").arg(paths.last()));
    };
    plot.showClasses(scores, iou50);
    save("pr-by-class.png");
    plot.showScales(scores, iou50);
    save("pr-by-scale.png");
    return paths;
}

} // namespace fvrt
