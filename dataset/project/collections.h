#pragma once

#include "dataset/error.h"
#include "dataset/formats/collection.h"

namespace fvrt {

/// How many of the folders just above two files have the same names.
qsizetype sharedFolders(const QString& path, const QString& other);

/// Finds the images that another file names. Those names are often from another machine or folder.
class ImageNames {
public:
    explicit ImageNames(const QStringList& images);
    /// The one image that fits `name` best, or empty. `file` is where the name was read.
    QString find(const QString& name, const QString& file) const;

private:
    QStringList candidates(const QString& name, const QString& file) const;

    /// Sorted paths, by name and by stem, each with and without the folder before it.
    QHash<QString, QStringList> m_byName;
    QHash<QString, QStringList> m_byStem;
};

/// The labels in a project's files that cover many images, or that hold their own.
class Collections {
    Q_DECLARE_TR_FUNCTIONS(Collections)
public:
    struct Entry {
        QString file;
        FileLabels labels;
    };

    Collections() = default;
    /// Reads those of `files` that are collections. Paths are relative to `root`, or absolute.
    Collections(const QString& root, const QStringList& files, const QStringList& images);

    /// Null if no collection has the image.
    const Entry* find(const QString& image) const;
    /// labelme files whose picture lies in them alone. They count as images.
    const QStringList& pictures() const { return m_pictures; }
    const QStringList& classes() const { return m_classes; }
    const std::vector<Problem>& problems() const { return m_problems; }

private:
    void take(const QString& file, Collection collection, const ImageNames& names);

    QHash<QString, Entry> m_entries;
    QStringList m_pictures;
    QStringList m_classes;
    std::vector<Problem> m_problems;
};

} // namespace fvrt
