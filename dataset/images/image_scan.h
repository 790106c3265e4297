#pragma once

#include "dataset/error.h"

#include <QStringList>

#include <vector>

namespace fvrt {

/// Paths are relative to the root.
struct FolderScan {
    QStringList images;    ///< in LabelImg's order
    QStringList textFiles; ///< all that may hold labels: .txt, .xml and .json
    std::vector<Problem> problems;
};

/// Lists the files below `root`, leaving out hidden files, system folders and training runs.
FolderScan scanFolder(const QString& root);

/// LabelImg's order: ignoring case, with runs of digits compared as numbers.
void sortNaturally(QStringList& paths);

} // namespace fvrt
