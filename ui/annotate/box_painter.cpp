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

/// Four filled strips are several times faster than a stroked outline.
void paintFrame(QPainter& painter, const QRect& area, int width, const QColor& colour) {
    const QRect outer = area.adjusted(-width / 2, -width / 2, width / 2, width / 2);
    if (std::min(outer.width(), outer.height()) <= 2 * width)
        return painter.fillRect(outer, colour);
    const int inner = outer.height() - 2 * width;
    painter.fillRect(outer.left(), outer.top(), outer.width(), width, colour);
    painter.fillRect(outer.left(), outer.top() + width + inner, outer.width(), width, colour);
    painter.fillRect(outer.left(), outer.top() + width, width, inner, colour);
    painter.fillRect(outer.right() + 1 - width, outer.top() + width, width, inner, colour);
}

/// Dashes of `on` pixels, `off` apart, along as much of the outline as can be seen.
void paintDashes(QPainter& painter, const QRect& area, int on, int off, const QColor& colour) {
    constexpr int farOutside = 8000;
    const int step = on + off;
    for (int x = std::max(area.left(), area.left() % step); x <= std::min(area.right(), farOutside);
         x += step)
        for (const int y : {area.top() - 1, area.bottom()})
            painter.fillRect(x - 1, y, std::min(on, area.right() + 3 - x), 2, colour);
    for (int y = std::max(area.top(), area.top() % step); y <= std::min(area.bottom(), farOutside);
         y += step)
        for (const int x : {area.left() - 1, area.right()})
            painter.fillRect(x, y - 1, 2, std::min(on, area.bottom() + 3 - y), colour);
}

} // namespace

void paintBox(QPainter& painter, const QRectF& area, const BoxLook& look) {
    const QRect whole(area.topLeft().toPoint(), area.bottomRight().toPoint() - QPoint(1, 1));
    painter.setRenderHint(QPainter::Antialiasing, false);
    if (look.selected || look.hovered || look.fill.isValid())
        painter.fillRect(whole, look.fill.isValid() ? faded(look.fill, 90)
                                                    : faded(look.colour, look.selected ? 40 : 28));
    if (look.occluded && std::min(whole.width(), whole.height()) > 24)
        painter.fillRect(whole, QBrush(faded(look.colour, 120), Qt::BDiagPattern));
    paintFrame(painter, whole, 4, QColor(0, 0, 0, 150));
    const bool white = look.selected ? !look.handles : look.suggested;
    const QColor colour = white ? QColor(Qt::white) : look.colour;
    if (look.occluded || look.suggested)
        paintDashes(painter, whole, look.suggested ? 2 : 8, look.suggested ? 3 : 5, colour);
    else
        paintFrame(painter, whole, 2, colour);
    if (look.selected && look.handles && !look.suggested)
        paintHandles(painter, area);
    if (look.hinted) {
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::black);
        painter.setBrush(QColor(240, 180, 64));
        painter.drawEllipse(area.topRight() + QPointF(-7, 7), 4, 4);
    }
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
