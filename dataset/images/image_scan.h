#pragma once

#include "dataset/error.h"

#include <QStringList>

#include <vector>

namespace fvrt {

struct ImageScan {
    QStringList images; ///< relative to the root, in LabelImg's order
    std::vector<Problem> problems;
};

/// Finds the images below `root`, leaving out hidden files, system folders and training runs.
ImageScan scanImages(const QString& root);

/// LabelImg's order: ignoring case, with runs of digits compared as numbers.
void sortNaturally(QStringList& paths);

} // namespace fvrt
