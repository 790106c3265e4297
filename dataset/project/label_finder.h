#pragma once

#include "dataset/project/class_lists.h"
#include "dataset/project/collections.h"
#include "dataset/project/label_places.h"

namespace fvrt {

/// What the files say about one image.
struct LabelSource {
    QString path; ///< where its labels are saved; absolute
    Format format = Format::Yolo;
    QString origin = {}; ///< where they were read: `path`, a collection, or nowhere
    FileLabels labels = {};
    QStringList passedOver = {}; ///< its other label files
    std::vector<Problem> problems = {};
    QString lock = {}; ///< why it cannot be edited, if so

    bool exists() const { return !origin.isEmpty(); }
};

/// Reads an image's labels from whichever file has them.
class LabelFinder {
    Q_DECLARE_TR_FUNCTIONS(LabelFinder)
public:
    LabelFinder(const QString& root, const LabelPlaces& places, const Collections& collections,
                ClassLists& classes, const RecordStore& store);

    void setFormat(Format format) { m_format = format; }
    /// Of several files, one for which `preferred` holds comes first.
    LabelSource find(const QString& image, const ImageInfo& info,
                     const std::function<bool(const LabelSource&)>& preferred);
    /// Where the image's file in that format is or would be. Empty if another kind of file is
    /// there.
    QString placeFor(const QString& image, const ImageInfo& info, Format format);
    /// Reads all YOLO files, so that the class lists know which numbers are in use without a name.
    void reserveUnnamedIds(const QStringList& images);

private:
    Problem sharedFile(const QString& path) const;
    QString ownerOf(const QString& image) const;
    std::optional<LabelSource> readOwn(const QString& path, const ImageInfo& info);
    void readOriginal(const QString& image, const ImageInfo& info, const QStringList& files,
                      LabelSource& source) const;
    void lock(LabelSource& source, const QString& path, const QString& why) const;

    QDir m_root;
    const LabelPlaces& m_places;
    const Collections& m_collections;
    ClassLists& m_classes;
    const RecordStore& m_store;
    Format m_format = Format::Yolo; ///< of new files
};

} // namespace fvrt
