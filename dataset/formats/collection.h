#pragma once

#include "dataset/formats/file_labels.h"

namespace fvrt {

/// A file of labels that is read and never written: COCO, CVAT, labelme, or CreateML for a whole
/// folder.
struct Collection {
    static constexpr int largestMegabytes = 1024;

    struct Image {
        QString name;          ///< as the file spells it, with forward slashes
        FileLabels labels;     ///< not yet fitted to the image
        bool embedded = false; ///< the file holds the picture too
    };

    std::vector<Image> images = {};
    QStringList classes = {}; ///< if it lists them
    QStringList remarks = {}; ///< about the file as a whole

    /// Nothing if it is some other kind of file. Throws Error if it is damaged.
    static std::optional<Collection> read(const QString& path);

    Q_DECLARE_TR_FUNCTIONS(Collection)
};

} // namespace fvrt
