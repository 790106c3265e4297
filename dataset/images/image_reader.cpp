#include "dataset/images/image_reader.h"

#include "dataset/formats/json_tree.h"
#include "dataset/formats/text_file.h"
#include "dataset/images/heif.h"

#include <QBuffer>
#include <QImageReader>
#include <QPainter>

#include <span>

namespace fvrt {
namespace {

/// The file, or the picture that a labelme file holds.
std::unique_ptr<QIODevice> opened(const QString& path) {
    std::unique_ptr<QIODevice> device = std::make_unique<QFile>(path);
    if (path.endsWith(".json", Qt::CaseInsensitive)) {
        auto buffer = std::make_unique<QBuffer>();
        buffer->setData(QByteArray::fromBase64(
            textIn(member(parseJsonTree(readText(path, 256)), "imageData")).toLatin1()));
        device = std::move(buffer);
    }
    if (!device->open(QIODevice::ReadOnly))
        throw Error(ImageReader::tr("cannot be opened: %1").arg(device->errorString()));
    if (device->size() == 0)
        throw Error(ImageReader::tr("the file is empty"));
    return device;
}

class Decoder {
public:
    explicit Decoder(const QString& path) : m_file(opened(path)), m_info{path, {}} {
        [[maybe_unused]] static const bool raised = (QImageReader::setAllocationLimit(2048), true);
        const QByteArray start = m_file->peek(12);
        if (Heif::recognises(start))
            m_info = {path, m_heif.emplace(path).size(), {}, "heif"};
        else
            readHeader(start);
        if (m_info.size.isEmpty())
            throw Error(ImageReader::tr("not a readable image (%1)").arg(m_reader.errorString()));
        if (qint64{m_info.size.width()} * m_info.size.height() >
            ImageReader::largestMegapixels * 1000000LL)
            throw Error(ImageReader::tr("larger than the limit of %1 megapixels")
                            .arg(ImageReader::largestMegapixels));
    }

    const ImageInfo& info() const { return m_info; }

    /// A JPEG comes at the `target` size, if that is valid, which skips most of the decoding.
    QImage decode(QSize target) {
        if (m_heif)
            return m_heif->decode();
        const bool jpeg = m_info.encoding == "jpeg";
        if (jpeg && target.isValid() && target != m_info.size)
            m_reader.setScaledSize(ImageInfo{{}, target, m_info.orientation}.storedSize());
        QImage image = m_reader.read();
        if (image.isNull())
            throw Error(ImageReader::tr("the image is damaged (%1)").arg(m_reader.errorString()));
        if (jpeg && isCutShort(image))
            throw Error(ImageReader::tr("the image is cut short"));
        return turnedUpright(std::move(image), m_info.orientation);
    }

private:
    void readHeader(const QByteArray& start) {
        if (start.startsWith("\x89PNG") || start.startsWith("RIFF")) {
            m_info.orientation = orientationInChunks(*m_file);
            m_file->seek(0);
        }
        // Naming the commonest format saves asking each plug-in.
        if (start.startsWith("\xFF\xD8\xFF"))
            m_reader.setFormat("jpeg");
        else
            m_reader.setDecideFormatFromContent(true);
        m_reader.setDevice(m_file.get());
        m_reader.setAutoTransform(false);
        m_info.orientation |= m_reader.transformation();
        m_info.size = ImageInfo{{}, m_reader.size(), m_info.orientation}.storedSize();
        m_info.encoding = m_reader.format();
    }

    /// libjpeg paints missing data mid-grey and reports success. Phones append data after the end
    /// marker, so its absence alone proves nothing.
    bool isCutShort(const QImage& image) {
        if (!m_file->seek(m_file->size() - 2) || m_file->read(2) == "\xFF\xD9")
            return false;
        const int right = image.width() - 1;
        const int bottom = image.height() - 1;
        const QList<QPoint> corners{{0, 0}, {right, 0}, {0, bottom}, {right, bottom}};
        return std::ranges::count_if(
                   corners, [&](QPoint at) { return image.pixel(at) == qRgb(128, 128, 128); }) >= 2;
    }

    std::unique_ptr<QIODevice> m_file;
    ImageInfo m_info;
    QImageReader m_reader;
    std::optional<Heif> m_heif;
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
    image.setDevicePixelRatio(1); // Qt takes "@2x" in a file's name for a scale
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

QSize ImageInfo::storedSize() const {
    return orientation & QImageIOHandler::TransformationRotate90 ? size.transposed() : size;
}

Box ImageInfo::upright(Box stored) const {
    const double width = storedSize().width();
    const double height = storedSize().height();
    if (orientation & QImageIOHandler::TransformationMirror)
        stored = {width - stored.x2, stored.y1, width - stored.x1, stored.y2};
    if (orientation & QImageIOHandler::TransformationFlip)
        stored = {stored.x1, height - stored.y2, stored.x2, height - stored.y1};
    if (orientation & QImageIOHandler::TransformationRotate90)
        stored = {height - stored.y2, stored.x1, height - stored.y1, stored.x2};
    return stored;
}

ImageInfo ImageReader::info(const QString& path) {
    return Decoder(path).info();
}

QImage ImageReader::readQuickly(const QString& path, QSize room) {
    Decoder decoder(path);
    const QSize whole = decoder.info().size;
    const int wanted = whole.scaled(room, Qt::KeepAspectRatio).width();
    int divisor = 1;
    while (divisor < 8 && whole.width() / (2 * divisor) >= wanted)
        divisor *= 2;
    return opaque(decoder.decode(
        QSize(whole.width() / divisor, whole.height() / divisor).expandedTo({1, 1})));
}

bool ImageReader::isGrey(const QString& path) {
    return readQuickly(path, {64, 64}).allGray() && read(path).allGray();
}

QImage ImageReader::read(const QString& path, QSize target) {
    QImage image = opaque(Decoder(path).decode(target));
    if (!target.isValid() || image.size() == target)
        return image;
    return image.scaled(target, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

QImage ImageReader::readForNetwork(const QString& path, int side) {
    return read(path, size(path).boundedTo({side, side}));
}

} // namespace fvrt
