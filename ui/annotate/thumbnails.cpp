#include "ui/annotate/thumbnails.h"

#include "dataset/error.h"
#include "dataset/images/image_reader.h"

namespace fvrt {
namespace {

constexpr int mostWanted = 64; // those asked for before have been scrolled past

QImage make(const QString& file, const Box& crop, int side) {
    try {
        const double share = std::max({crop.width(), crop.height(), 0.01});
        const QImage image = ImageReader::readQuickly(file, QSize(side, side) * (1.5 / share));
        const Box box = crop.scaled(image.width(), image.height());
        const double whole = std::min(image.width(), image.height());
        const double length = std::clamp(1.1 * std::max(box.width(), box.height()), 1.0, whole);
        const QRectF square(std::clamp(box.centreX() - length / 2, 0.0, image.width() - length),
                            std::clamp(box.centreY() - length / 2, 0.0, image.height() - length),
                            length, length);
        return image.copy(square.toRect())
            .scaled(side, side, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    } catch (const Error&) {
        return {}; // the image's own problem is reported where it is opened
    }
}

} // namespace

Thumbnails::Thumbnails(int side) : m_side(side) {
    m_pool.setMaxThreadCount(1);
    m_pool.setThreadPriority(QThread::IdlePriority);
}

QPixmap Thumbnails::get(const QString& file, const Box& crop) {
    const QString key = QString("%1 %2 ").arg(crop.centreX()).arg(crop.centreY()) + file;
    if (const QPixmap* made = m_made.object(key))
        return *made;
    m_wanted.removeIf([&](const Request& request) { return request.key == key; });
    if (key != m_making)
        m_wanted.append({key, file, crop});
    if (m_wanted.size() > mostWanted)
        m_wanted.removeFirst();
    startNext();
    return {};
}

void Thumbnails::startNext() {
    if (!m_making.isEmpty() || m_wanted.isEmpty())
        return;
    m_making = m_wanted.last().key;
    m_pool.start([this, request = m_wanted.takeLast()] {
        QMetaObject::invokeMethod(this, [this, image = make(request.file, request.crop, m_side)] {
            m_made.insert(std::exchange(m_making, {}), new QPixmap(QPixmap::fromImage(image)));
            startNext();
            Q_EMIT arrived();
        });
    });
}

} // namespace fvrt
