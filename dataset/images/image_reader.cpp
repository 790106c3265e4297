#include "dataset/images/image_reader.h"

#include "dataset/error.h"

#include <QImageReader>
#include <QPainter>

#include <span>

namespace fvrt {
namespace {

class Decoder {
public:
    explicit Decoder(const QString& path) : m_file(path) {
        [[maybe_unused]] static const bool raised = (QImageReader::setAllocationLimit(2048), true);
        if (!m_file.open(QIODevice::ReadOnly))
            throw Error(ImageReader::tr("cannot be opened: %1").arg(m_file.errorString()));
        if (m_file.size() == 0)
            throw Error(ImageReader::tr("the file is empty"));
        m_reader.setDecideFormatFromContent(true);
        m_reader.setDevice(&m_file);
        m_reader.setAutoTransform(true);
        const QSize stored = m_reader.size();
        if (stored.isEmpty())
            throw Error(ImageReader::tr("not a readable image (%1)").arg(m_reader.errorString()));
        if (qint64{stored.width()} * stored.height() > ImageReader::largestMegapixels * 1000000LL)
            throw Error(ImageReader::tr("larger than the limit of %1 megapixels")
                            .arg(ImageReader::largestMegapixels));
    }

    QSize size() const { return turned(m_reader.size()); }

    QImage decode(QSize target) {
        const bool jpeg = m_reader.format() == "jpeg";
        if (jpeg && target.isValid() && target != size())
            m_reader.setScaledSize(turned(target)); // skips most of the decoding
        QImage image = m_reader.read();
        if (image.isNull())
            throw Error(ImageReader::tr("the image is damaged (%1)").arg(m_reader.errorString()));
        if (jpeg && isCutShort(image))
            throw Error(ImageReader::tr("the image is cut short"));
        return image;
    }

private:
    QSize turned(QSize size) const {
        const bool quarter = m_reader.transformation() & QImageIOHandler::TransformationRotate90;
        return quarter ? size.transposed() : size;
    }

    /// libjpeg paints missing data mid-grey and reports success. Phones append data after the end
    /// marker, so its absence alone proves nothing.
    bool isCutShort(const QImage& image) {
        if (!m_file.seek(m_file.size() - 2) || m_file.read(2) == "\xFF\xD9")
            return false;
        const int right = image.width() - 1;
        const int bottom = image.height() - 1;
        const QList<QPoint> corners{{0, 0}, {right, 0}, {0, bottom}, {right, bottom}};
        return std::ranges::count_if(
                   corners, [&](QPoint at) { return image.pixel(at) == qRgb(128, 128, 128); }) >= 2;
    }

    QFile m_file;
    QImageReader m_reader;
};

/// Sensors often fill only the low bits of a 16-bit image.
void stretchGrey16(QImage& image) {
    const auto row = [&](int y) {
        return std::span(reinterpret_cast<quint16*>(image.scanLine(y)), image.width());
    };
    quint32 brightest = 1;
    for (int y = 0; y < image.height(); ++y)
        brightest = std::max<quint32>(brightest, std::ranges::max(row(y)));
    for (int y = 0; y < image.height(); ++y)
        for (quint16& value : row(y))
            value = static_cast<quint16>(value * 65535U / brightest);
}

QImage opaque(QImage image) {
    if (image.format() == QImage::Format_Grayscale16)
        stretchGrey16(image);
    if (!image.hasAlphaChannel())
        return std::move(image).convertToFormat(QImage::Format_RGB32);
    QImage flat(image.size(), QImage::Format_RGB32);
    flat.fill(Qt::white);
    QPainter(&flat).drawImage(flat.rect(), image);
    return flat;
}

} // namespace

QSize ImageReader::size(const QString& path) {
    return Decoder(path).size();
}

QImage ImageReader::read(const QString& path, QSize target) {
    QImage image = opaque(Decoder(path).decode(target));
    image.setDevicePixelRatio(1); // Qt takes "@2x" in a file's name for a scale
    if (!target.isValid() || image.size() == target)
        return image;
    return image.scaled(target, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

QImage ImageReader::readForNetwork(const QString& path, int side) {
    return read(path, size(path).boundedTo({side, side}));
}

} // namespace fvrt
