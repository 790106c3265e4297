#pragma once

#include <QCoreApplication>
#include <QImage>

namespace fvrt {

/// The one place where users' images are decoded. Content decides the format, results are
/// upright, and failures throw Error with the cause. Safe on any thread.
class ImageReader {
    Q_DECLARE_TR_FUNCTIONS(ImageReader)
public:
    static constexpr int largestMegapixels = 250;

    /// From the header alone.
    static QSize size(const QString& path);
    /// Opaque 8-bit pixels. A valid `target` stretches them to that size.
    static QImage read(const QString& path, QSize target = {});
    /// As a network of the given side sees them: each side cut down to it, none enlarged.
    static QImage readForNetwork(const QString& path, int side);
};

} // namespace fvrt
