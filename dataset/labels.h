#pragma once

#include "dataset/core/box.h"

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

    bool operator==(const LabelBox&) const = default;
};
using LabelBoxes = std::vector<LabelBox>;

QString newBoxId();
const LabelBox* findBox(const LabelBoxes& boxes, const QString& id);

inline Box frameOf(QSize size) {
    return {0, 0, static_cast<double>(size.width()), static_cast<double>(size.height())};
}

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

/// Whether a label file would spell the two alike: same class, and edges within its rounding.
bool sameInFile(const LabelBox& a, const LabelBox& b, QSize imageSize);
bool sameInFile(const LabelBoxes& a, const LabelBoxes& b, QSize imageSize);

/// Gives boxes read from a file the identities and flags of the earlier boxes that they overlap.
/// The others are named `idPrefix` and their position.
LabelBoxes inheritIdentities(LabelBoxes read, const LabelBoxes& earlier, const QString& idPrefix);

} // namespace fvrt
