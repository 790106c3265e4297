#include "ui/annotate/picture_cache.h"

#include "dataset/images/image_reader.h"

#include <QFutureWatcher>
#include <QtConcurrentRun>

namespace fvrt {
namespace {

/// Whole, if `room` is not valid.
Picture decode(const QString& file, QSize room) {
    Picture picture;
    try {
        picture.levels.append(room.isValid() ? ImageReader::readQuickly(file, room)
                                             : ImageReader::read(file));
    } catch (const Error& error) {
        picture.fault = messageOf(error);
        return picture;
    }
    const QSize least = picture.levels.last().size().scaled(room.isValid() ? room : QSize(400, 400),
                                                            Qt::KeepAspectRatio);
    for (QSize size = picture.levels.last().size() / 2; size.width() > least.width(); size /= 2)
        picture.levels.append(
            picture.levels.last().scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    return picture;
}

} // namespace

const QImage& Picture::levelFor(double width) const {
    qsizetype level = 0;
    while (level + 1 < levels.size() && levels[level + 1].width() >= width)
        ++level;
    return levels[level];
}

PictureCache::PictureCache(const Project& project) : m_project(project) {
    m_decoders.setMaxThreadCount(
        std::clamp(QThread::idealThreadCount() - 1, 1, 3)); // one core draws
}

PictureCache::~PictureCache() {
    m_decoders.clear();
}

QString PictureCache::keyOf(int index) const {
    const QString file = m_project.imageFile(index);
    return file + QString::number(
                      QFileInfo(file).fileTime(QFile::FileModificationTime).toMSecsSinceEpoch());
}

Picture PictureCache::get(int index, QSize room) {
    m_refining.cancel();
    m_currentKey = keyOf(index);
    m_unrefined = m_project.imageFile(index);
    if (!m_pictures.contains(m_currentKey))
        m_pictures.insert(m_currentKey, QtFuture::makeReadyFuture(decode(m_unrefined, room)));
    Picture picture = m_pictures[m_currentKey].result();
    if (picture.levels.isEmpty() || picture.levels.first().size() == m_project.image(index).size)
        m_unrefined.clear();
    return picture;
}

void PictureCache::prefetch(const std::vector<int>& images, QSize room) {
    QHash<QString, QFuture<Picture>> earlier = std::exchange(m_pictures, {});
    if (earlier.contains(m_currentKey))
        m_pictures.insert(m_currentKey, earlier.take(m_currentKey));
    for (const int index : images)
        if (const QString key = keyOf(index); !m_pictures.contains(key))
            m_pictures.insert(key, earlier.contains(key)
                                       ? earlier.take(key)
                                       : QtConcurrent::run(&m_decoders, decode,
                                                           m_project.imageFile(index), room));
    for (QFuture<Picture>& unwanted : earlier)
        unwanted.cancel();
}

void PictureCache::refine() {
    if (m_unrefined.isEmpty())
        return;
    m_refining = QtConcurrent::run(&m_decoders, decode, std::exchange(m_unrefined, {}), QSize());
    auto* watcher = new QFutureWatcher<Picture>(this);
    connect(watcher, &QFutureWatcherBase::finished, this, [this, watcher, key = m_currentKey] {
        if (key == m_currentKey && !watcher->isCanceled() && watcher->result().fault.isEmpty())
            Q_EMIT refined(watcher->result());
        watcher->deleteLater();
    });
    watcher->setFuture(m_refining);
}

} // namespace fvrt
