#pragma once

#include "dataset/formats/label_format.h"
#include "dataset/project/hints.h"
#include "dataset/project/layout.h"
#include "dataset/store/record_store.h"

namespace fvrt {

/// What people have chosen for a project. It travels with the records.
struct Settings {
    std::optional<Format> format = {}; ///< of new label files
    SaveFolder saveFolder = {};
    QStringList givenClasses = {};   ///< number YOLO's classes where no list lies with the labels
    QStringList addedClasses = {};   ///< offered before any box has them
    QStringList retiredClasses = {}; ///< no longer offered; they keep their lines in class lists
    HintLimits hints = {};

    static Settings read(const RecordStore& store, const QString& root);
    /// Records what differs from the stored settings. Unless `durably`, that waits for the next
    /// change.
    void write(RecordStore& store, const QString& root, bool durably) const;

    bool operator==(const Settings&) const = default;
};

} // namespace fvrt
