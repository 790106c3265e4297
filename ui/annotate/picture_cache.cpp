#include "ui/annotate/picture_cache.h"

#include "dataset/images/image_reader.h"

#include <QtConcurrentRun>

namespace fvrt {
namespace {

Picture decode(const QString& file) {
    Picture picture;
    try {
        picture.levels.append(ImageReader::read(file));
    } catch (const Error& error) {
        picture.fault = messageOf(error);
        return picture;
    }
    for (QSize size = picture.levels.last().size() / 2; std::min(size.width(), size.height()) > 300;
         size /= 2)
        picture.levels.append(
            picture.levels.last().scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    return picture;
}

} // namespace

const QImage& Picture::levelFor(double scale) const {
    qsizetype level = 0;
    while (level + 1 < levels.size() && levels[level + 1].width() >= levels[0].width() * scale)
        ++level;
    return levels[level];
}

Picture PictureCache::get(int index) {
    // Decoding has a pool of its own, since Qt's scaling waits for the global one.
    static QThreadPool decoders;
    const QHash<QString, QFuture<Picture>> earlier = std::exchange(m_pictures, {});
    const auto request = [&](int position) {
        const QString file = m_project.imageFile(position);
        const QString key = file + QFileInfo(file).lastModified().toString(Qt::ISODateWithMs);
        return m_pictures[key] = earlier.contains(key) ? earlier[key]
                                                       : QtConcurrent::run(&decoders, decode, file);
    };
    Picture picture = request(index).result();
    for (const int neighbour : {index + 1, index - 1})
        if (neighbour >= 0 && neighbour < m_project.imageCount())
            request(neighbour);
    return picture;
}

} // namespace fvrt
