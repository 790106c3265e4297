#pragma once

#include <QImage>
#include <QImageIOHandler>

namespace fvrt {

using Orientation = QImageIOHandler::Transformations;

/// The EXIF orientation of a PNG or WebP file, which Qt's decoders pass over.
Orientation orientationInChunks(QIODevice& file);

QImage turnedUpright(QImage image, Orientation orientation);

} // namespace fvrt
