#pragma once

#include "dataset/project/project.h"

#include <QFuture>
#include <QImage>

namespace fvrt {

/// A decoded image with halved copies of it, so that any zoom draws quickly and without aliasing.
struct Picture {
    QList<QImage> levels; ///< full size first; empty if it could not be decoded
    QString fault;

    /// The smallest copy that still has a pixel for each device pixel at `scale`.
    const QImage& levelFor(double scale) const;
};

/// Decodes the open image, and its neighbours in the background.
class PictureCache {
public:
    explicit PictureCache(const Project& project) : m_project(project) {}

    Picture get(int index);

private:
    const Project& m_project;
    QHash<QString, QFuture<Picture>> m_pictures; ///< by file and its date
};

} // namespace fvrt
