#pragma once

#include "ui/common/theme.h"

// Its header needs two Qt keywords that this project switches off.
#define signals Q_SIGNALS
#define foreach Q_FOREACH
#include <qcustomplot.h>
#undef foreach
#undef signals

namespace fvrt {

/// A QCustomPlot in a theme's colours.
class Plot : public QCustomPlot {
public:
    Plot(const QString& xLabel, const QString& yLabel, const Theme& theme = Theme::current());

    QCPGraph* addLine(const QString& name, const QPen& pen, const QList<double>& x,
                      const QList<double>& y);
    void showLegend(Qt::Alignment corner);
    QSize sizeHint() const override { return {320, 220}; }

protected:
    const Theme& theme() const { return m_theme; }

private:
    Theme m_theme;
};

} // namespace fvrt
