#pragma once

#include "dataset/formats/coco.h"
#include "dataset/formats/collection.h"

namespace fvrt {

/// "CVAT for images 1.1".
class Cvat {
    Q_DECLARE_TR_FUNCTIONS(Cvat)
public:
    /// Nothing if it is some other kind of file.
    static std::optional<Collection> read(const QByteArray& bytes);
    static QByteArray write(const std::vector<CocoImage>& images, const QStringList& classes);
};

} // namespace fvrt
