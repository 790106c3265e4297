#include "ui/editor/drag.h"

#include <cmath>

namespace fvrt {

Box drawnBetween(QPointF start, QPointF end, const Box& frame, bool square) {
    const QPoint corner = start.toPoint();
    const Box point = Box::fromCentre(corner.x(), corner.y(), 0, 0).clipped(frame);
    return dragged(point, Qt::RightEdge | Qt::BottomEdge, end - QPointF(point.x1, point.y1), frame,
                   square);
}

Box enclosing(const LabelBoxes& boxes) {
    QList<double> corners;
    for (const LabelBox& label : boxes)
        corners << label.box.x1 << label.box.y1 << label.box.x2 << label.box.y2;
    return boundsOf(corners);
}

QHash<QString, Box> movedTogether(const LabelBoxes& boxes, QPointF delta, const Box& frame) {
    const Box all = enclosing(boxes);
    const auto within = [](double wanted, double least, double most) {
        return std::max(std::min(least, 0.0), std::min(std::round(wanted), most));
    };
    const double x = within(delta.x(), frame.x1 - all.x1, frame.x2 - all.x2);
    const double y = within(delta.y(), frame.y1 - all.y1, frame.y2 - all.y2);
    QHash<QString, Box> moved;
    for (const LabelBox& label : boxes)
        moved.insert(label.id,
                     toThousandths(label.box.shifted(x, y)).clipped({0, 0, frame.x2, frame.y2}));
    return moved;
}

Box dragged(const Box& box, Qt::Edges edges, QPointF delta, const Box& frame, bool square) {
    const bool across = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool down = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    auto [fixedX, x] = edges & Qt::LeftEdge ? std::pair(box.x2, box.x1) : std::pair(box.x1, box.x2);
    auto [fixedY, y] = edges & Qt::TopEdge ? std::pair(box.y2, box.y1) : std::pair(box.y1, box.y2);
    if (across)
        x = std::clamp(std::round(x + delta.x()), frame.x1, frame.x2);
    if (down)
        y = std::clamp(std::round(y + delta.y()), frame.y1, frame.y2);
    if (square && across && down) {
        const double side = std::min(std::abs(x - fixedX), std::abs(y - fixedY));
        x = fixedX + std::copysign(side, x - fixedX);
        y = fixedY + std::copysign(side, y - fixedY);
    }
    return Box{std::min(x, fixedX), std::min(y, fixedY), std::max(x, fixedX), std::max(y, fixedY)}
        .clipped({0, 0, frame.x2, frame.y2});
}

std::optional<Qt::Edges> grip(const Box& box, QPointF position, double reach) {
    const double x = position.x();
    const double y = position.y();
    if (x < box.x1 - reach || x > box.x2 + reach || y < box.y1 - reach || y > box.y2 + reach)
        return std::nullopt;
    // A small box keeps a middle to be moved by.
    const double insideX = std::min(reach, box.width() / 4);
    const double insideY = std::min(reach, box.height() / 4);
    Qt::Edges edges;
    edges.setFlag(Qt::LeftEdge, x < box.x1 + insideX);
    edges.setFlag(Qt::RightEdge, x > box.x2 - insideX);
    edges.setFlag(Qt::TopEdge, y < box.y1 + insideY);
    edges.setFlag(Qt::BottomEdge, y > box.y2 - insideY);
    return edges;
}

} // namespace fvrt
