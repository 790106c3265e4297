#include "ui/common/plot.h"

namespace fvrt {

Plot::Plot(const QString& xLabel, const QString& yLabel, const Theme& theme) : m_theme(theme) {
    setBackground(theme.panel);
    setLocale(QLocale());
    setMinimumSize(160, 120);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setAccessibleName(yLabel);
    for (QCPAxis* axis : {xAxis, yAxis}) {
        axis->setBasePen(theme.line);
        axis->setTickPen(Qt::NoPen);
        axis->setSubTicks(false);
        axis->setTickLabelColor(theme.muted);
        axis->setLabelColor(theme.muted);
        axis->grid()->setPen(theme.raised);
        axis->grid()->setZeroLinePen(theme.line);
    }
    xAxis->setLabel(xLabel);
    yAxis->setLabel(yLabel);
    QColor veil = theme.panel;
    veil.setAlpha(215);
    legend->setBrush(veil);
    legend->setBorderPen(Qt::NoPen);
    legend->setTextColor(theme.text);
    legend->setIconSize(24, 10);
    legend->setRowSpacing(0);
}

QCPGraph* Plot::addLine(const QString& name, const QPen& pen, const QList<double>& x,
                        const QList<double>& y) {
    QCPGraph* line = addGraph();
    line->setName(name);
    line->setPen(pen);
    line->setData(x, y, true);
    return line;
}

void Plot::showLegend(Qt::Alignment corner) {
    legend->setVisible(true);
    axisRect()->insetLayout()->setInsetAlignment(0, corner);
}

} // namespace fvrt
