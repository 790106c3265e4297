#pragma once

#include "dataset/labels.h"

#include <QImage>
#include <QPainterPath>

namespace fvrt {

/// A generated picture of fruit among leaves, with its true boxes.
struct Scene {
    QImage image;
    LabelBoxes boxes; ///< whole shapes, cut at the border; flagged when a quarter is hidden
};

const QStringList& demoClasses();
/// The same seed gives the same scene.
Scene makeScene(quint32 seed);

// Each draws one thing centred on the origin, about two units across, and returns its outline.
QPainterPath paintFruit(QPainter& painter, const QString& kind, int hueShift = 0);
QPainterPath paintLeaf(QPainter& painter, const QColor& colour);

} // namespace fvrt
