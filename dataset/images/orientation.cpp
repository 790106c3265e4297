#include "dataset/images/orientation.h"

#include <QDataStream>
#include <QtEndian>

#include <array>

namespace fvrt {
namespace {

using Handler = QImageIOHandler;

/// `exif` is a TIFF header and its first directory.
Orientation orientationInExif(const QByteArray& exif) {
    constexpr quint16 orientationTag = 0x112;
    constexpr std::array byValue{
        Handler::TransformationNone,     Handler::TransformationNone,
        Handler::TransformationMirror,   Handler::TransformationRotate180,
        Handler::TransformationFlip,     Handler::TransformationFlipAndRotate90,
        Handler::TransformationRotate90, Handler::TransformationMirrorAndRotate90,
        Handler::TransformationRotate270};
    const QByteArray tiff = exif.startsWith("Exif") ? exif.mid(6) : exif;
    QDataStream in(tiff);
    in.setByteOrder(tiff.startsWith("II") ? QDataStream::LittleEndian : QDataStream::BigEndian);
    quint32 directory = 0;
    quint16 entries = 0;
    in.skipRawData(4);
    in >> directory;
    if (directory >= tiff.size() || !in.device()->seek(directory))
        return {};
    for (in >> entries; entries > 0 && !in.atEnd(); --entries) {
        quint16 tag = 0;
        quint16 value = 0;
        in >> tag;
        in.skipRawData(6);
        in >> value;
        in.skipRawData(2);
        if (tag == orientationTag && value < byValue.size())
            return byValue[value];
    }
    return {};
}

} // namespace

Orientation orientationInChunks(QIODevice& file) {
    constexpr int mostChunks = 64;
    constexpr qint64 mostExifBytes = 1 << 16;
    const bool png = file.seek(0) && file.read(4) == "\x89PNG";
    qint64 at = png ? 8 : 12;
    for (int chunk = 0; chunk < mostChunks && at < file.size() && file.seek(at); ++chunk) {
        const QByteArray head = file.read(8);
        if (head.size() < 8)
            break;
        const QByteArray name = png ? head.sliced(4) : head.first(4);
        const qint64 length = png ? qFromBigEndian<quint32>(head.data())
                                  : qFromLittleEndian<quint32>(head.data() + 4);
        if (name == "eXIf" || name == "EXIF")
            return orientationInExif(file.read(std::min(length, mostExifBytes)));
        if (name == "IDAT") // it must come before the pixels
            break;
        at += 8 + length + (png ? 4 : length % 2);
    }
    return {};
}

QImage turnedUpright(QImage image, Orientation orientation) {
    image.mirror(orientation & Handler::TransformationMirror,
                 orientation & Handler::TransformationFlip);
    return orientation & Handler::TransformationRotate90
               ? image.transformed(QTransform().rotate(90))
               : image;
}

} // namespace fvrt
