#pragma once

#include "dataset/core/box.h"

#include <QCache>
#include <QObject>
#include <QPixmap>
#include <QThreadPool>

namespace fvrt {

/// Small square pictures of images, or of boxes in them, made in the background.
class Thumbnails : public QObject {
    Q_OBJECT
public:
    explicit Thumbnails(int side);

    /// Null until arrived() has been emitted. `crop` is in fractions of the image's sides.
    QPixmap get(const QString& file, const Box& crop = {0, 0, 1, 1});

Q_SIGNALS:
    void arrived();

private:
    struct Request {
        QString key;
        QString file;
        Box crop;
    };

    void startNext();

    int m_side;
    QCache<QString, QPixmap> m_made{1000};
    QList<Request> m_wanted; ///< the latest is made first
    QString m_making;
    QThreadPool m_pool;
};

} // namespace fvrt
