#pragma once

#include "dataset/labels.h"
#include "dataset/store/record.h"

#include <QCoreApplication>

namespace fvrt {

/// When a box gets a hint. Zero turns that kind off.
struct HintLimits {
    double duplicate = 0.85;
    double sliver = 10;
    double speck = 4;
    double covered = 0.8;
    double group = 3;

    bool operator==(const HintLimits&) const = default;
};

/// A row of the table that feeds the project's settings and their form.
struct HintLimit {
    const char* key;
    double HintLimits::*value;
    double most;
    QString title;
};
std::vector<HintLimit> hintLimits();

/// A box that may be against the guideline.
struct Hint {
    enum class Kind { Duplicate, Sliver, Speck, Covered, Group };

    Kind kind;
    QString box; ///< its id

    QString key() const;
    QString title() const;
    QString rule() const;
    QString fixTitle() const;
    /// `boxes` with the fix made.
    LabelBoxes fixed(LabelBoxes boxes) const;
    /// The fields of a "dismissal" record.
    QJsonObject dismissal() const;

    bool operator==(const Hint&) const = default;

    Q_DECLARE_TR_FUNCTIONS(Hint)
};
using Hints = std::vector<Hint>;

/// At most one for each box, less those that `records` dismiss.
Hints hintsFor(const LabelBoxes& boxes, QSize imageSize, const HintLimits& limits,
               const Records& records = {});

} // namespace fvrt
