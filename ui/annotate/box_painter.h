#pragma once

#include <QPainter>

namespace fvrt {

struct BoxLook {
    QColor colour;
    bool occluded = false;  ///< dashed and hatched
    bool suggested = false; ///< white and dotted
    bool selected = false;
    bool hovered = false;
    bool hinted = false; ///< has a dot in its corner
    bool handles = true; ///< while selected; one of several selected boxes is white instead
    QColor fill = {};    ///< if it has one of its own
};

/// `area` is in screen pixels, so lines keep their width at any zoom.
void paintBox(QPainter& painter, const QRectF& area, const BoxLook& look);
/// The caption at a box's top-left corner, kept below `ceiling`.
void paintTag(QPainter& painter, const QRectF& area, const QString& text, const BoxLook& look,
              double ceiling = 0);

} // namespace fvrt
