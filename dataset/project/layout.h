#pragma once

#include "dataset/formats/class_file.h"

#include <QHash>

#include <map>

namespace fvrt {

/// LabelImg's save dir: the label files of the images below one folder lie below another.
struct SaveFolder {
    QString images; ///< both absolute, or both empty
    QString labels;

    bool operator==(const SaveFolder&) const = default;
};

/// Where a dataset keeps things. All paths are absolute.
class Layout {
public:
    explicit Layout(const QString& root);

    /// The project that `folder` is part of, so that its flags and reviews are found: the nearest
    /// folder with records, or else the dataset that it lies in, or else itself.
    static QString enclosingProject(const QString& folder);

    const SaveFolder& saveFolder() const { return m_save; }
    void setSaveFolder(const SaveFolder& folder);

    /// Where the label files of one folder's images may be.
    struct LabelFolders {
        QStringList own;       ///< the first comes first
        QStringList flat = {}; ///< shared with other folders' images
        QString forYolo = {};  ///< where new files go
        QString forOthers = {};
    };
    /// The save folder if there is one. Otherwise the images' own, and those that mirror it:
    /// `labels` for `images`, as Ultralytics has it, or `Annotations` for `JPEGImages`.
    const LabelFolders& labelFolders(const QString& imageFolder) const;
    /// `folder` and the folders above it that belong to the dataset, nearest first.
    QStringList foldersFrom(const QString& folder) const;
    /// By data.yaml, or else by the names of the image's folders.
    Subset declaredSubset(const QString& image) const;

private:
    const QMap<QString, Subset>& subsetsIn(const QString& folder) const;
    QString mirroredFolder(const QString& folder) const;

    void addSiblings(const QString& folder, LabelFolders& folders) const;

    QString m_root;
    SaveFolder m_save;
    QString m_top;     ///< the root, or the dataset above it that it is a part of
    QString m_dataset; ///< the same, unless only a class list lies there
    mutable QHash<QString, QMap<QString, Subset>> m_subsets;
    mutable std::map<QString, LabelFolders> m_labelFolders;
};

inline QString folderOf(const QString& path) {
    return path.left(path.lastIndexOf('/'));
}

inline QString nameOf(const QString& path) {
    return path.mid(path.lastIndexOf('/') + 1);
}

inline QString withoutSuffix(const QString& path) {
    return path.left(path.lastIndexOf('.'));
}

} // namespace fvrt
