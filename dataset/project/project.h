#pragma once

#include "dataset/images/image_scan.h"
#include "dataset/project/image_entry.h"
#include "dataset/project/label_sync.h"

#include <QObject>

namespace fvrt {

/// A folder of images with its labels, history and people. Every change is durable when its
/// function returns, or throws. Images are addressed by their position, which is fixed while the
/// project is open. For one thread.
class Project : public QObject {
    Q_OBJECT
public:
    explicit Project(const QString& folder, Access access = Access::ReadWrite);

    const QString& root() const { return m_root; }
    QString name() const;
    RecordStore& store() { return m_store; }

    int imageCount() const { return static_cast<int>(m_images.size()); }
    const std::vector<ImageEntry>& images() const { return m_images; }
    const ImageEntry& image(int index) const { return m_images.at(index); }
    QString imageFile(int index) const { return m_root + '/' + image(index).path; }
    /// -1 if there is none.
    int indexOf(const QString& path) const { return m_indexes.value(path, -1); }
    History history(int index) const;

    /// Looks at the image's files and records again.
    const ImageEntry& reload(int index);
    /// Loads images not looked at yet for about that long. Returns whether all are done.
    bool indexFor(int milliseconds);
    void indexAll();
    /// Looks again at the files of every image that has been indexed.
    void reloadIndexed();
    int indexedCount() const { return m_nextToIndex; }
    /// Takes in what other people and programs have recorded, and changes to class lists.
    void refresh();

    const QStringList& classes() const { return m_classLists.classes(); }
    bool classListsChangedOutside() const { return m_classLists.anyChangedOutside(); }
    /// Throws if so.
    void requireSoundClassLists() const;
    void repairClassLists(ClassLists::Repair how, const QString& author);

    std::vector<Problem> problems() const;
    /// Records that decoding failed, which the image's header did not betray.
    void reportUnreadable(int index, const QString& cause);

    /// Applies `change` to the image's current boxes. With no change, it only gives an image
    /// without labels an empty revision.
    void edit(int index, const BoxChange& change, const QString& author);
    /// Ends a conflict in favour of the head called `revision`.
    void resolveConflict(int index, const QString& revision, const QString& author);
    void mark(int index, Mark mark, const QString& author);
    /// Throws the objection, if there is one. Accepting corrected boxes is recorded as Correct.
    void giveVerdict(int index, VerdictKind kind, const QString& name, const QString& comment = {});
    /// Appends any other record about the image.
    void record(int index, const QString& type, const QJsonObject& fields);

    std::vector<Person> people() const;
    /// A name that the project does not know is an annotator's.
    Person person(const QString& name) const;
    void setPerson(const Person& person);

Q_SIGNALS:
    void imageChanged(int index);
    void classesChanged();
    void peopleChanged();

private:
    void load(ImageEntry& entry);
    const ImageEntry& editable(int index);
    void commit(int index, const Revision& revision);

    QString m_root;
    ImageScan m_scan;
    RecordStore m_store;
    Layout m_layout;
    ClassLists m_classLists;
    LabelSync m_labelSync;
    std::vector<ImageEntry> m_images;
    QHash<QString, int> m_indexes;
    QHash<QString, QString> m_unreadable;
    int m_nextToIndex = 0;
    qsizetype m_announcedClasses = 0;
};

} // namespace fvrt
