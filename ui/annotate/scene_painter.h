#pragma once

#include "ui/annotate/picture_cache.h"
#include "ui/editor/document.h"
#include "ui/editor/viewport.h"

#include <QPainter>

namespace fvrt {

/// How the open image is shown. None of it is saved with the labels.
struct Display {
    bool tags = true;
    bool loupe = true;
    bool keepView = false;
    bool squares = false;
    bool keepDrawing = false; ///< after each box
    int brightness = 50;      ///< from 0 to 100
    QColor drawingColour = Qt::white;
    QHash<QString, QColor> lineColours = {}; ///< of single boxes, by id
    QHash<QString, QColor> fillColours = {};
};

/// Boxes as they would be if a gesture ended now, by id. A new box's id is empty.
using Sketch = QHash<QString, Box>;

/// All that the canvas draws.
struct Scene {
    const Document& document;
    const Picture& picture;
    const Display& display;
    const Sketch& sketch;
    QString hovered;

    void paint(QPainter& painter, const Viewport& view, const QRect& area) const;
    /// An enlargement of what lies around `pointer`, in a corner that is out of its way.
    void paintLoupe(QPainter& painter, const Viewport& view, const QRect& area,
                    QPointF pointer) const;

private:
    void paintPicture(QPainter& painter, const Viewport& view, const QRect& area) const;
    void paintBoxes(QPainter& painter, const Viewport& view, const QRect& area) const;

    Q_DECLARE_TR_FUNCTIONS(Scene)
};

void paintCrosshair(QPainter& painter, const QRect& area, QPointF at);

} // namespace fvrt
