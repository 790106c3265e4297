#pragma once

#include "dataset/core/box.h"
#include "dataset/images/orientation.h"

#include <QCoreApplication>

namespace fvrt {

/// What an image's header says.
struct ImageInfo {
    QString path;
    QSize size; ///< upright
    Orientation orientation = {};
    QByteArray encoding = {}; ///< such as "jpeg", "png" or "heif"

    QSize storedSize() const;
    /// Turns a box on the stored pixels.
    Box upright(Box stored) const;
};

/// The one place where users' images are decoded. Content decides the format, results are
/// upright, and failures throw Error with the cause. A labelme file stands for the picture that
/// it holds. Safe on any thread.
class ImageReader {
    Q_DECLARE_TR_FUNCTIONS(ImageReader)
public:
    static constexpr int largestMegapixels = 250;

    static ImageInfo info(const QString& path);
    static QSize size(const QString& path) { return info(path).size; }
    /// Opaque 8-bit pixels. A valid `target` stretches them to that size.
    static QImage read(const QString& path, QSize target = {});
    /// At least as large as fits into `room`, or whole; a JPEG is reduced while it is decoded.
    static QImage readQuickly(const QString& path, QSize room);
    /// As a network of the given side sees them: each side cut down to it, none enlarged.
    static QImage readForNetwork(const QString& path, int side);
    /// Whether every pixel is.
    static bool isGrey(const QString& path);
};

} // namespace fvrt
