#pragma once

#include "dataset/formats/yolo.h"
#include "dataset/project/class_lists.h"
#include "dataset/project/history.h"

namespace fvrt {

/// Keeps an image's label file and its history equal, in whichever direction is due.
class LabelSync {
    Q_DECLARE_TR_FUNCTIONS(LabelSync)
public:
    LabelSync(const QString& root, const QStringList& images, const Layout& layout,
              ClassLists& classes, RecordStore& store, Access access);

    struct Outcome {
        std::vector<Problem> problems;
        QString lock;         ///< why the image cannot be edited, if so
        bool damaged = false; ///< the file has rows that cannot be read, or has gone missing
        bool unsaved = false; ///< the file is behind the history and could not be written
    };

    /// A file changed outside becomes a revision; a file that is behind the history is written.
    Outcome sync(const QString& image, QSize size);

    /// Sets a damaged file aside under `.fvrt/damaged/` and writes the head in its place.
    void replaceDamaged(const QString& image, QSize size);
    /// Whether saving a box of this class would lengthen a class list.
    bool isNewLabel(const QString& image, const QString& label);

private:
    struct LabelFile {
        QString path;
        bool exists = false;
        YoloFile content = {};
    };

    LabelFile read(const QString& image, QSize size, Outcome& outcome);
    void checkNeighbours(const QString& image, const LabelFile& file, Outcome& outcome) const;
    void import(const QString& image, QSize size, const History& history, const LabelFile& file);
    void write(const QString& image, QSize size, const History& history, const LabelFile& file);

    QDir m_root;
    const Layout& m_layout;
    ClassLists& m_classes;
    RecordStore& m_store;
    Access m_access;
    QHash<QString, QStringList> m_imagesByStem;
};

} // namespace fvrt
