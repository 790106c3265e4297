#include "ui/annotate/box_painter.h"

namespace fvrt {
namespace {

QColor faded(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

void paintHandles(QPainter& painter, const QRectF& area) {
    painter.setPen(QColor(0, 0, 0, 200));
    painter.setBrush(Qt::white);
    const bool roomy = std::min(area.width(), area.height()) > 40;
    for (int y = 0; y <= 2; ++y)
        for (int x = 0; x <= 2; ++x)
            if ((x != 1 && y != 1) || (roomy && x != y))
                painter.drawRect(QRectF(area.left() + area.width() * x / 2 - 3.5,
                                        area.top() + area.height() * y / 2 - 3.5, 7, 7));
}

} // namespace

void paintBox(QPainter& painter, const QRectF& area, const BoxLook& look) {
    painter.setRenderHint(QPainter::Antialiasing, look.suggested);
    if (look.selected || look.hovered)
        painter.fillRect(area, faded(look.colour, look.selected ? 40 : 28));
    if (look.occluded)
        painter.fillRect(area, QBrush(faded(look.colour, 120), Qt::BDiagPattern));

    const double radius = look.suggested ? 5 : 0;
    QPen pen(QColor(0, 0, 0, 150), 4, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(pen);
    painter.drawRoundedRect(area, radius, radius);
    pen.setColor(look.suggested && !look.selected ? QColor(Qt::white) : look.colour);
    pen.setWidth(look.suggested && look.selected ? 3 : 2);
    if (look.occluded || look.suggested)
        pen.setDashPattern(look.suggested ? QList<double>{1.2, 1.4} : QList<double>{4, 2.5});
    painter.setPen(pen);
    painter.drawRoundedRect(area, radius, radius);
    if (look.selected && !look.suggested)
        paintHandles(painter, area);
}

void paintTag(QPainter& painter, const QRectF& area, const QString& text, const BoxLook& look,
              double ceiling) {
    const QFontMetrics metrics = painter.fontMetrics();
    const QString shown = metrics.elidedText(text, Qt::ElideMiddle, 220);
    QRectF tag(area.left() - 1, 0, metrics.horizontalAdvance(shown) + 10, metrics.height() + 2);
    tag.moveTop(std::max(ceiling, area.top() - tag.height() - (look.selected ? 5 : 1)));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    const bool muted = look.suggested && !look.selected;
    painter.setBrush(muted ? QColor(12, 14, 16, 220) : look.colour);
    painter.drawRoundedRect(tag, 3, 3);
    painter.setPen(muted ? Qt::white : Qt::black);
    painter.drawText(tag, Qt::AlignCenter, shown);
}

} // namespace fvrt
