#pragma once

#include "dataset/project/identities.h"
#include "dataset/project/image_entry.h"
#include "dataset/project/label_sync.h"

#include <map>

namespace fvrt {

/// LabelImg's further arguments.
struct Opening {
    QString classFile = {};
    SaveFolder saveFolder = {};
};

/// What is true of a project as a whole.
struct Overview {
    QStringList classes;
    std::vector<Person> people;
    Settings settings;
    Format format = Format::Yolo;  ///< of new label files
    std::vector<Problem> problems; ///< those of no one image
    bool classListsChangedOutside = false;
    int changedOutside = 0; ///< images whose label files other programs have changed
    int indexed = 0;        ///< the images before this one have all been looked at
};

/// Does a Project's reading and writing, on one thread at a time. Every change is durable when its
/// function returns, or throws. What it finds out about images waits in takeEntries().
class Bookkeeper {
    Q_DECLARE_TR_FUNCTIONS(Bookkeeper)
public:
    Bookkeeper(const QString& root, Access access, const Opening& opening);

    const QString& root() const { return m_root; }
    const QStringList& images() const { return m_scan.images; }
    int imageCount() const { return static_cast<int>(images().size()); }
    RecordStore& store() { return m_store; }
    ClassLists& classLists() { return m_classLists; }
    std::map<int, ImageEntry> takeEntries() { return std::exchange(m_entries, {}); }
    Overview overview() const;

    /// Looks at the image's files and records.
    const ImageEntry& load(int index);
    History history(int index) { return History(m_store.about(subjectOf(index), "revision")); }
    QStringList labelFiles(int index) const { return m_places.existing(images().at(index)); }
    /// The classes that numbers stand for in the image's YOLO file, or would in a new one.
    QStringList yoloNames(int index);
    /// Whether that file is where some image has its labels from.
    bool readsLabelsFrom(const QString& path) const;
    bool sharesItsName(int index) const { return !m_places.sharing(images().at(index)).isEmpty(); }
    bool couldBeLabelFile(const QString& image, const QString& path) const {
        return m_places.isPlaceFor(image, path);
    }
    /// Loads images not looked at yet for about that long.
    void indexFor(int milliseconds);
    /// Loads again, for about that long, the images whose files have changed. It goes on where it
    /// stopped, and returns whether it has come to the end.
    bool sweepFor(int milliseconds);
    void sweepAll();
    void reloadIndexed();
    /// Takes in what other people and programs have recorded, and changes to class lists.
    void refresh();
    /// Records that decoding failed, which the image's header did not betray.
    void reportUnreadable(int index, const QString& cause);
    /// For an image that is in the trash, or back from it.
    void setDeleted(int index, bool deleted);

    /// The image as it is on disk at this moment, so that a change builds on outside edits. Throws
    /// if it is locked.
    ImageEntry editable(int index);
    /// With no change, it only gives an image without labels an empty revision.
    void edit(int index, const BoxChange& change, const QString& author);
    void resolveConflict(int index, const QString& revision, const QString& author);
    void mark(int index, Mark mark, const QString& author);
    /// `seen` is the revision that the person looked at, if any.
    void giveVerdict(int index, VerdictKind kind, const QString& name, const QString& comment,
                     const std::optional<QString>& seen);
    /// Appends any other record about the image.
    void record(int index, const QString& type, const QJsonObject& fields);
    /// The same without loading it again.
    void append(int index, const QString& type, const QJsonObject& fields);
    /// Stores all of them or none, and then writes their label files.
    void commit(const std::map<int, Revision>& revisions,
                const std::function<void()>& alongside = {});
    void convert(int index, Format format);
    /// Writes the image's labels to a file that the project does not follow.
    void saveCopy(int index, const QString& path, Format format);

    void undoOutsideChanges(const QString& author);
    void acceptOutsideChanges() { m_overtaken.clear(); }
    void repairClassLists(ClassLists::Repair how, const QString& author);

    const Settings& settings() const { return m_settings; }
    void setSettings(const Settings& settings);
    void setPerson(const Person& person);

private:
    /// What is remembered of an image that has been loaded.
    struct Seen {
        QString subject;
        size_t stamp = 0; ///< of its files' names, sizes and dates
        bool deleted = false;
    };

    const QString& subjectOf(int index);
    KnownImage known(int index);
    size_t stampOf(int index) const;
    void describe(ImageEntry& entry, const QString& subject);
    void commitEdit(int index, const ImageEntry& entry, const Revision& revision);
    void readSettings();
    void readPeople();

    QString m_root;
    FolderScan m_scan;
    RecordStore m_store;
    Layout m_layout;
    LabelPlaces m_places;
    Collections m_collections;
    ClassLists m_classLists;
    LabelFinder m_finder;
    LabelSync m_labelSync;
    Identities m_identities;

    Settings m_settings;
    Format m_format = Format::Yolo;
    std::vector<Person> m_people;
    std::vector<Problem> m_placeProblems;
    std::vector<Seen> m_seen;
    std::map<int, ImageEntry> m_entries;
    std::map<int, QString> m_overtaken; ///< the revisions from before changes made outside
    QHash<int, std::pair<QDateTime, QString>> m_unreadable; ///< the file's date, and the cause
    int m_nextToIndex = 0;
    int m_nextToSweep = 0;
};

} // namespace fvrt
