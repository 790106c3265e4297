#include "ui/editor/drag.h"

#include <cmath>

namespace fvrt {

Drag Drag::draw(QPointF start, QSize imageSize) {
    const QPoint corner = start.toPoint();
    const Box point = Box::fromCentre(corner.x(), corner.y(), 0, 0).clipped(frameOf(imageSize));
    return adjust(point, Qt::RightEdge | Qt::BottomEdge, {point.x1, point.y1}, imageSize);
}

Drag Drag::adjust(const Box& box, Qt::Edges edges, QPointF start, QSize imageSize) {
    Drag drag;
    drag.m_original = box;
    drag.m_edges = edges;
    drag.m_start = start;
    drag.m_frame = frameOf(imageSize);
    return drag;
}

Box Drag::boxAt(QPointF position, bool square) const {
    const QPointF delta = position - m_start;
    const Box& from = m_original;
    if (!m_edges) {
        const auto within = [](double wanted, double least, double most) {
            return std::max(least, std::min(std::round(wanted), most));
        };
        return from
            .shifted(within(delta.x(), -from.x1, m_frame.x2 - from.x2),
                     within(delta.y(), -from.y1, m_frame.y2 - from.y2))
            .clipped(m_frame);
    }
    const bool across = m_edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool down = m_edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    auto [fixedX, x] =
        m_edges & Qt::LeftEdge ? std::pair(from.x2, from.x1) : std::pair(from.x1, from.x2);
    auto [fixedY, y] =
        m_edges & Qt::TopEdge ? std::pair(from.y2, from.y1) : std::pair(from.y1, from.y2);
    if (across)
        x = std::clamp(std::round(x + delta.x()), 0.0, m_frame.x2);
    if (down)
        y = std::clamp(std::round(y + delta.y()), 0.0, m_frame.y2);
    if (square && across && down) {
        const double side = std::min(std::abs(x - fixedX), std::abs(y - fixedY));
        x = fixedX + std::copysign(side, x - fixedX);
        y = fixedY + std::copysign(side, y - fixedY);
    }
    return Box{std::min(x, fixedX), std::min(y, fixedY), std::max(x, fixedX), std::max(y, fixedY)}
        .clipped(m_frame);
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
