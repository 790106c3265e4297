#pragma once

#include "dataset/project/project.h"

#include <QFuture>
#include <QImage>

namespace fvrt {

/// A decoded image with halved copies of it, so that any zoom draws quickly and without aliasing.
struct Picture {
    QList<QImage> levels; ///< the largest first; empty if it could not be decoded
    QString fault;

    /// The smallest copy that is at least that wide, or else the largest.
    const QImage& levelFor(double width) const;
};

/// Decodes images only as finely as a view needs, and ahead of time where it can.
class PictureCache : public QObject {
    Q_OBJECT
public:
    explicit PictureCache(const Project& project);
    ~PictureCache() override;

    /// Large enough to fill `room`.
    Picture get(int index, QSize room);
    /// Whether the last one got is that image as it is now.
    bool isCurrent(int index) const { return keyOf(index) == m_currentKey; }
    /// Starts on these, and forgets all but them and the last one got.
    void prefetch(const std::vector<int>& images, QSize room);
    /// Decodes every pixel of the last one got, in the background.
    void refine();

Q_SIGNALS:
    void refined(const fvrt::Picture& picture);

private:
    QString keyOf(int index) const;

    const Project& m_project;
    QHash<QString, QFuture<Picture>> m_pictures; ///< by file and its date
    QString m_currentKey;
    QString m_unrefined; ///< its file, until refine() is called
    QFuture<Picture> m_refining;
    QThreadPool m_decoders; ///< Qt's scaling waits for the global pool
};

} // namespace fvrt
