#pragma once

#include "dataset/labels.h"

#include <QPointF>

#include <optional>

namespace fvrt {

/// The geometry of drawing, moving or resizing one box, in image pixels. Whatever moves lands on
/// whole pixels inside the image.
class Drag {
public:
    static Drag draw(QPointF start, QSize imageSize);
    /// Drags `edges` of `box`, or all of it if there are none.
    static Drag adjust(const Box& box, Qt::Edges edges, QPointF start, QSize imageSize);

    /// With `square`, a corner keeps the sides equal to the shorter one.
    Box boxAt(QPointF position, bool square = false) const;

private:
    Box m_original;
    Qt::Edges m_edges;
    QPointF m_start;
    Box m_frame;
};

/// The edges of `box` within `reach` of `position`: none inside it, nothing at all outside.
std::optional<Qt::Edges> grip(const Box& box, QPointF position, double reach);

} // namespace fvrt
