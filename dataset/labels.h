#pragma once

#include "dataset/core/box.h"

#include <QList>
#include <QSize>
#include <QStringList>

#include <vector>

namespace fvrt {

/// One labelled object, in pixels of the upright image.
struct LabelBox {
    QString id; ///< unique in its image and kept through edits
    QString label;
    Box box;
    bool occluded = false;
    QString model = {}; ///< the model whose suggestion it began as
    bool difficult = false;

    bool operator==(const LabelBox&) const = default;
};
using LabelBoxes = std::vector<LabelBox>;

bool isClassName(const QString& name);
QString newBoxId();
const LabelBox* findBox(const LabelBoxes& boxes, const QString& id);

inline Box frameOf(QSize size) {
    return {0, 0, static_cast<double>(size.width()), static_cast<double>(size.height())};
}

/// With each minimum below its maximum.
Box ordered(const Box& box);
Box toThousandths(const Box& box);
/// The box around points given as x, y, x, y and so on; NaN if there are fewer than two.
Box boundsOf(const QList<double>& coordinates);
/// The same boxes on a larger or smaller image.
LabelBoxes rescaled(LabelBoxes boxes, QSize from, QSize to);
/// Pascal VOC's "truncated", by LabelImg's rule.
bool cutByBorder(const Box& box, QSize imageSize);

/// Which of the boxes' flags a file speaks of.
struct StatedFlags {
    bool occluded = false;
    bool difficult = false;
};

/// The difference between two lists of boxes. Revisions and undo steps both store these.
struct BoxChange {
    struct Put {
        int index = 0; ///< where a new box goes; a known one is replaced in place
        LabelBox box;
    };
    QStringList drop;
    std::vector<Put> put;

    static BoxChange between(const LabelBoxes& before, const LabelBoxes& after);
    void applyTo(LabelBoxes& boxes) const;
    bool isEmpty() const { return drop.isEmpty() && put.empty(); }
};

/// How far a label file's rounding can move an edge, in pixels.
double fileTolerance(QSize imageSize);
/// Whether a label file would spell the two alike: edges within its rounding, the same classes,
/// and the same flags where it has them.
bool sameInFile(const Box& a, const Box& b, QSize imageSize);
bool sameInFile(const LabelBoxes& a, const LabelBoxes& b, QSize imageSize, StatedFlags flags = {});

/// Gives boxes read from a file the identities of the earlier boxes that they overlap, and those
/// flags that the file does not state. The others are named `idPrefix` and their position.
LabelBoxes inheritIdentities(LabelBoxes read, const LabelBoxes& earlier, const QString& idPrefix,
                             StatedFlags stated = {});

} // namespace fvrt
