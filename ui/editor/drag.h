#pragma once

#include "dataset/labels.h"

#include <QHash>
#include <QPointF>

#include <optional>

// The geometry of drawing, moving and resizing boxes, in image pixels. Whatever moves lands on
// whole pixels inside `frame`. With `square`, a corner keeps the sides equal to the shorter one.
namespace fvrt {

Box drawnBetween(QPointF start, QPointF end, const Box& frame, bool square = false);
Box dragged(const Box& box, Qt::Edges edges, QPointF delta, const Box& frame, bool square = false);
/// By id. All stop when one meets the border.
QHash<QString, Box> movedTogether(const LabelBoxes& boxes, QPointF delta, const Box& frame);

/// The box around all of them.
Box enclosing(const LabelBoxes& boxes);
/// The edges of `box` within `reach` of `position`: none inside it, nothing at all outside.
std::optional<Qt::Edges> grip(const Box& box, QPointF position, double reach);

} // namespace fvrt
