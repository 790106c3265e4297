#pragma once

#include "dataset/error.h"
#include "dataset/formats/class_file.h"
#include "dataset/formats/label_format.h"
#include "dataset/project/hints.h"
#include "dataset/project/review.h"
#include "dataset/project/suggestions.h"

namespace fvrt {

/// All that is currently true of one image.
struct ImageEntry {
    QString path;         ///< relative to the project
    bool indexed = false; ///< until then, only the path is known
    QSize size = {};
    Subset subset = Subset::None;
    bool subsetAssigned = false; ///< by the workbench rather than by the dataset's layout
    QString revision = {};
    LabelBoxes boxes = {};
    Review review = {};
    Suggestions suggestions = {};
    Hints hints = {};
    QStringList people = {}; ///< who have edited, marked or judged it
    std::optional<Format> format =
        {}; ///< of its label file, unless that is yet to be made in the project's
    std::vector<Problem> problems = {};
    QString lock = {};       ///< why it cannot be edited, if so
    bool damaged = false;    ///< its label file has rows that cannot be read, or has gone missing
    bool unsaved = false;    ///< its label file could not be brought up to date
    bool editedHere = false; ///< its boxes were last changed in the workbench
    bool deleted = false;    ///< since the project was opened

    Status status() const { return review.status(); }
    /// Whether its boxes can stand as the truth, in training or in scoring.
    bool usable() const { return review.finished() && lock.isEmpty() && !damaged; }
};

} // namespace fvrt
