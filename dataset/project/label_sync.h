#pragma once

#include "dataset/project/history.h"
#include "dataset/project/label_finder.h"

namespace fvrt {

/// An image as the records and the files know it.
struct KnownImage {
    QString path;    ///< relative to the project
    QString subject; ///< of its records
    ImageInfo info;
    bool moved = false;     ///< since it was last seen
    bool repainted = false; ///< likewise
};

/// Keeps an image's label file and its history equal, in whichever direction is due.
class LabelSync {
    Q_DECLARE_TR_FUNCTIONS(LabelSync)
public:
    LabelSync(const QString& root, LabelFinder& finder, ClassLists& classes, RecordStore& store,
              Access access);

    struct Outcome {
        LabelSource source;
        bool damaged = false;   ///< the file has parts that cannot be read, or has gone missing
        bool unsaved = false;   ///< the file is behind the history and could not be written
        QString overtaken = {}; ///< the revision that a change made outside has just replaced
    };

    /// A file changed outside becomes a revision; a file that is behind the history is written.
    Outcome sync(const KnownImage& image);

    /// Sets a damaged file aside under `.fvrt/damaged/` and writes the head in its place.
    void replaceDamaged(const KnownImage& image);
    /// Writes the head in that format, and moves the image's other files to `.fvrt/replaced/`.
    void convert(const KnownImage& image, Format format);

private:
    struct State;

    State stateOf(const KnownImage& image);
    void reopen(const KnownImage& image);
    void import(const State& state);
    void takeVerified(const State& state, const QString& revision, bool recorded);
    void catchUp(const State& state, Outcome& outcome);
    void write(const State& state, const QString& path, Format format);
    QByteArray bytesFor(const State& state, const QString& path, Format format);
    void setAside(const QString& file, const KnownImage& image, const char* folder) const;

    QDir m_root;
    LabelFinder& m_finder;
    ClassLists& m_classes;
    RecordStore& m_store;
    Access m_access;
    QHash<std::pair<QString, int>, Fragments> m_fragments; ///< by subject and format
};

} // namespace fvrt
