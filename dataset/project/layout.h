#pragma once

#include "dataset/formats/class_file.h"

#include <QHash>

namespace fvrt {

/// Where a dataset keeps things. All paths are absolute.
class Layout {
public:
    explicit Layout(const QString& root);

    /// The project that `folder` is part of, so that its flags and reviews are found: the nearest
    /// folder with records, or else the dataset that it lies in, or else itself.
    static QString enclosingProject(const QString& folder);

    /// In the `labels` folder that mirrors `images`, as Ultralytics has it, or beside the image.
    QString labelFile(const QString& image) const;
    /// `folder` and the folders above it that belong to the dataset, nearest first.
    QStringList foldersFrom(const QString& folder) const;
    /// By data.yaml, or else by the names of the image's folders.
    Subset declaredSubset(const QString& image) const;

private:
    const QMap<QString, Subset>& subsetsIn(const QString& folder) const;
    QString mirroredFolder(const QString& folder) const;

    QString m_top; ///< the root, or the dataset above it that it is a part of
    mutable QHash<QString, QMap<QString, Subset>> m_subsets;
    mutable QHash<QString, QString> m_mirrors;
};

inline QString folderOf(const QString& path) {
    return path.left(path.lastIndexOf('/'));
}

inline QString withoutSuffix(const QString& path) {
    return path.left(path.lastIndexOf('.'));
}

} // namespace fvrt
