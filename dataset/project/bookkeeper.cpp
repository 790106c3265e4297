// Opening a project and keeping up with its files. bookkeeper_changes.cpp has what people do to it.
#include "dataset/project/bookkeeper.h"

#include <QDeadlineTimer>
#include <sys/stat.h>

namespace fvrt {

Bookkeeper::Bookkeeper(const QString& root, Access access, const Opening& opening)
    : m_root(root), m_scan(scanFolder(root)), m_store(root, access), m_layout(root),
      m_places(root, m_layout, m_scan), m_collections(root, m_places.strays(), m_scan.images),
      m_classLists(root, m_layout, m_store),
      m_finder(root, m_places, m_collections, m_classLists, m_store),
      m_labelSync(root, m_finder, m_classLists, m_store, access),
      m_identities(root, m_scan.images, m_store) {
    if (!m_collections.pictures().isEmpty())
        sortNaturally(m_scan.images += m_collections.pictures());
    m_scan.textFiles.clear();
    m_seen.resize(images().size());

    Settings wanted = Settings::read(m_store, root);
    if (!opening.saveFolder.labels.isEmpty())
        wanted.saveFolder = opening.saveFolder;
    try {
        if (!opening.classFile.isEmpty())
            wanted.givenClasses = ClassFile::read(opening.classFile);
    } catch (const Error& error) {
        throw Error(opening.classFile + ": " + messageOf(error));
    }
    wanted.write(m_store, root, false);
    m_classLists.offer(m_collections.classes());
    readSettings();
    readPeople();
    m_classLists.searchForUnnamedIdsWith([this] { m_finder.reserveUnnamedIds(images()); });
}

void Bookkeeper::readSettings() {
    m_settings = Settings::read(m_store, m_root);
    m_layout.setSaveFolder(m_settings.saveFolder);
    m_classLists.follow(m_settings);
    m_format = m_settings.format ? *m_settings.format : m_places.prevailingFormat();
    m_finder.setFormat(m_format);
    m_placeProblems = m_places.problems();
}

void Bookkeeper::readPeople() {
    QMap<QString, Person> latest;
    for (const Record& record : m_store.ofType("person"))
        latest.insert(record.subject(),
                      {record.string("name"), record.string("role") == Review::key(Role::Senior)
                                                  ? Role::Senior
                                                  : Role::Annotator});
    m_people = {latest.cbegin(), latest.cend()};
}

Overview Bookkeeper::overview() const {
    std::vector<Problem> problems = m_classLists.problems();
    for (const std::vector<Problem>* more :
         {&m_store.problems(), &m_scan.problems, &m_collections.problems(), &m_placeProblems})
        problems.insert(problems.end(), more->begin(), more->end());
    return {m_classLists.classes(),
            m_people,
            m_settings,
            m_format,
            problems,
            m_classLists.anyChangedOutside(),
            static_cast<int>(m_overtaken.size()),
            m_nextToIndex};
}

const QString& Bookkeeper::subjectOf(int index) {
    if (m_seen.at(index).subject.isEmpty())
        load(index);
    return m_seen[index].subject;
}

KnownImage Bookkeeper::known(int index) {
    return {images().at(index), subjectOf(index),
            ImageReader::info(m_root + '/' + images().at(index))};
}

QStringList Bookkeeper::yoloNames(int index) {
    const QStringList names =
        m_classLists.listFor(folderOf(m_places.home(images().at(index), Format::Yolo))).names;
    return names.isEmpty() ? m_classLists.classes() : names;
}

bool Bookkeeper::readsLabelsFrom(const QString& path) const {
    return QFileInfo::exists(path) && std::ranges::any_of(images(), [&](const QString& image) {
               const Collections::Entry* entry = m_collections.find(image);
               const QStringList own = m_places.existing(image);
               return own.contains(path) ||
                      (own.isEmpty() && entry != nullptr && m_root + '/' + entry->file == path);
           });
}

size_t Bookkeeper::stampOf(int index) const {
    size_t stamp = 1;
    for (const QString& path : labelFiles(index) + QStringList{m_root + '/' + images()[index]}) {
        struct stat status {};
        ::stat(QFile::encodeName(path).constData(), &status);
        stamp = qHashMulti(stamp, path, status.st_size, status.st_ino, status.st_ctim.tv_sec,
                           status.st_ctim.tv_nsec);
    }
    return stamp;
}

const ImageEntry& Bookkeeper::load(int index) {
    Seen& seen = m_seen.at(index);
    ImageEntry entry{images()[index], true};
    if (seen.deleted) {
        entry.deleted = true;
        entry.lock = tr("It has been deleted.");
        return m_entries[index] = entry;
    }
    const size_t stamp = stampOf(index);
    const Identities::Found identity = m_identities.identify(entry.path);
    KnownImage image{entry.path, identity.subject, {}, identity.moved, identity.repainted};
    if (m_unreadable.contains(index) &&
        m_unreadable[index].first != QFileInfo(m_root + '/' + entry.path).metadataChangeTime())
        m_unreadable.remove(index);
    Problem fault{entry.path, m_unreadable.value(index).second};
    try {
        image.info = ImageReader::info(m_root + '/' + entry.path);
        entry.size = image.info.size;
    } catch (const Error& error) {
        fault.message = messageOf(error);
    }
    // A drive that is not mounted must not look like deleted labels.
    if (const QString& folder = m_settings.saveFolder.labels;
        !folder.isEmpty() && !QFileInfo(folder).isDir()) {
        fault.message = tr("its save folder %1 is missing").arg(folder);
    } else if (entry.size.isValid()) {
        LabelSync::Outcome outcome = m_labelSync.sync(image);
        entry.problems = std::move(outcome.source.problems);
        entry.lock = outcome.source.lock;
        entry.damaged = outcome.damaged;
        entry.unsaved = outcome.unsaved;
        if (outcome.source.format != m_format || outcome.source.origin == outcome.source.path)
            entry.format = outcome.source.format;
        if (!outcome.overtaken.isEmpty())
            m_overtaken.try_emplace(index, outcome.overtaken);
    }
    if (!fault.message.isEmpty()) {
        entry.problems.push_back(fault);
        entry.lock = fault.file + ": " + fault.message;
    }
    describe(entry, identity.subject);
    if (entry.editedHere)
        m_overtaken.erase(index);
    seen = {identity.subject, entry.unsaved ? 0 : stamp};
    return m_entries[index] = std::move(entry);
}

/// Fills in what the records say.
void Bookkeeper::describe(ImageEntry& entry, const QString& subject) {
    const Records records = m_store.about(subject);
    const History history(records);
    if (const Revision* head = history.head()) {
        entry.revision = head->id;
        entry.boxes = history.boxesAt(head->id);
        entry.editedHere = head->source == Revision::Source::Edit;
    }
    for (LabelBox& label : entry.boxes)
        label.label = m_classLists.notice(label.label);
    entry.review = Review(history, records);
    entry.suggestions = pendingSuggestions(records, entry.boxes);
    entry.hints = hintsFor(entry.boxes, entry.size, m_settings.hints, records);
    entry.subset = m_layout.declaredSubset(m_root + '/' + entry.path);
    const bool declared = entry.subset == Subset::Val || entry.subset == Subset::Test;
    bool anyByPeople = false;
    for (const Record& record : records) {
        if (record.type() == "subset" && !declared) {
            entry.subset = subsetNamed(record.string("subset"));
            entry.subsetAssigned = true;
        }
        const QString name = record.string("author") + record.string("person");
        if (!name.isEmpty() && !record.body.contains(QLatin1String("batch")) &&
            !entry.people.contains(name))
            entry.people.append(name);
        anyByPeople = anyByPeople || record.body.contains(QLatin1String("time"));
    }
    if (anyByPeople) // earlier releases knew images by their paths alone
        m_identities.remember(entry.path, subject);
}

void Bookkeeper::indexFor(int milliseconds) {
    const QDeadlineTimer deadline(milliseconds);
    m_store.batch([&] {
        for (; m_nextToIndex < imageCount() && !deadline.hasExpired(); ++m_nextToIndex)
            subjectOf(m_nextToIndex);
    });
}

bool Bookkeeper::sweepFor(int milliseconds) {
    const QDeadlineTimer deadline(milliseconds);
    for (; m_nextToSweep < imageCount(); ++m_nextToSweep) {
        if (deadline.hasExpired())
            return false;
        const Seen& seen = m_seen[m_nextToSweep];
        if (seen.subject.isEmpty() || seen.deleted || seen.stamp == stampOf(m_nextToSweep))
            continue;
        if (m_classLists.refresh()) // the same checkout may have changed what its numbers mean
            reloadIndexed();
        load(m_nextToSweep);
    }
    m_nextToSweep = 0;
    return true;
}

void Bookkeeper::sweepAll() {
    m_nextToSweep = 0;
    m_store.batch([&] { sweepFor(-1); });
}

void Bookkeeper::reloadIndexed() {
    m_classLists.forgetUse();
    m_store.batch([&] {
        for (int index = 0; index < imageCount(); ++index)
            if (!m_seen[index].subject.isEmpty())
                load(index);
    });
}

void Bookkeeper::refresh() {
    const QHash<QString, QSet<QString>> news = m_store.news();
    if (news.contains("person"))
        readPeople();
    if (news.contains("setting"))
        readSettings();
    if (m_classLists.refresh() || news.contains("setting"))
        return reloadIndexed();
    QSet<QString> subjects;
    for (const QSet<QString>& some : news)
        subjects.unite(some);
    for (int index = 0; index < imageCount() && !subjects.isEmpty(); ++index)
        if (subjects.contains(m_seen[index].subject))
            load(index);
}

void Bookkeeper::reportUnreadable(int index, const QString& cause) {
    m_unreadable.insert(index,
                        {QFileInfo(m_root + '/' + images().at(index)).metadataChangeTime(), cause});
    load(index);
}

void Bookkeeper::setDeleted(int index, bool deleted) {
    m_seen.at(index).deleted = deleted;
    load(index);
}

} // namespace fvrt
