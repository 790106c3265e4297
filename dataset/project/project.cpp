#include "dataset/project/project.h"

#include "dataset/images/image_reader.h"

#include <QDeadlineTimer>

namespace fvrt {
namespace {

QString checkedRoot(const QString& folder) {
    const QFileInfo info(folder);
    if (!info.isDir())
        throw Error(Project::tr("%1 is not a folder.").arg(folder));
    return info.canonicalFilePath();
}

} // namespace

Project::Project(const QString& folder, Access access)
    : m_root(checkedRoot(folder)), m_scan(scanImages(m_root)), m_store(m_root, access),
      m_layout(m_root), m_classLists(m_root, m_layout, m_store),
      m_labelSync(m_root, m_scan.images, m_layout, m_classLists, m_store, access) {
    for (const QString& path : std::as_const(m_scan.images)) {
        m_indexes.insert(path, imageCount());
        m_images.push_back({path});
    }
}

QString Project::name() const {
    return QFileInfo(m_root).fileName();
}

History Project::history(int index) const {
    return History(m_store.about(image(index).path, "revision"));
}

void Project::load(ImageEntry& entry) {
    ImageEntry fresh{entry.path, true};
    const QString file = m_root + '/' + entry.path;
    QString fault = m_unreadable.value(entry.path);
    try {
        fresh.size = ImageReader::size(file);
    } catch (const Error& error) {
        fault = messageOf(error);
    }
    if (fresh.size.isValid()) {
        LabelSync::Outcome outcome = m_labelSync.sync(entry.path, fresh.size);
        fresh.problems = std::move(outcome.problems);
        fresh.lock = outcome.lock;
        fresh.damaged = outcome.damaged;
        fresh.unsaved = outcome.unsaved;
    }
    if (!fault.isEmpty()) {
        fresh.problems.push_back({entry.path, fault});
        fresh.lock = entry.path + ": " + fault;
    }

    const Records records = m_store.about(entry.path);
    const History history(records);
    if (const Revision* head = history.head()) {
        fresh.revision = head->id;
        fresh.boxes = history.boxesAt(head->id);
    }
    for (const LabelBox& label : fresh.boxes)
        m_classLists.notice(label.label);
    fresh.review = Review(history, records);
    fresh.suggestions = pendingSuggestions(records, fresh.boxes);
    fresh.subset = m_layout.declaredSubset(file);
    const bool declared = fresh.subset == Subset::Val || fresh.subset == Subset::Test;
    for (const Record& record : records) {
        if (record.type() == "subset" && !declared) {
            fresh.subset = subsetNamed(record.string("subset"));
            fresh.subsetAssigned = true;
        }
    }
    entry = std::move(fresh);
}

const ImageEntry& Project::reload(int index) {
    load(m_images.at(index));
    if (std::exchange(m_announcedClasses, classes().size()) != classes().size())
        Q_EMIT classesChanged();
    Q_EMIT imageChanged(index);
    return image(index);
}

bool Project::indexFor(int milliseconds) {
    const QDeadlineTimer deadline(milliseconds);
    if (m_nextToIndex < imageCount()) {
        m_store.batch([&] {
            for (; m_nextToIndex < imageCount() && !deadline.hasExpired(); ++m_nextToIndex)
                if (!image(m_nextToIndex).indexed)
                    reload(m_nextToIndex);
        });
    }
    return m_nextToIndex == imageCount();
}

void Project::indexAll() {
    while (!indexFor(1000)) {
    }
}

void Project::reloadIndexed() {
    m_store.batch([&] {
        for (int index = 0; index < imageCount(); ++index)
            if (image(index).indexed)
                reload(index);
    });
    Q_EMIT classesChanged();
}

void Project::refresh() {
    QSet<int> touched;
    bool newPeople = false;
    for (const Record& record : m_store.news()) {
        const int index = indexOf(record.subject());
        if (index >= 0 && image(index).indexed && record.id != image(index).revision)
            touched.insert(index);
        newPeople = newPeople || record.type() == "person";
    }
    if (m_classLists.refresh())
        reloadIndexed();
    for (const int index : std::as_const(touched))
        reload(index);
    if (newPeople)
        Q_EMIT peopleChanged();
}

void Project::requireSoundClassLists() const {
    if (classListsChangedOutside())
        throw Error(tr("A class list was changed outside the workbench, which would give existing "
                       "boxes other classes. Open the project in the window to repair it."));
}

void Project::repairClassLists(ClassLists::Repair how, const QString& author) {
    // Reading a label file anew would count its image as finished.
    indexAll();
    std::vector<int> unfinished;
    for (int index = 0; index < imageCount(); ++index)
        if (image(index).status() == Status::InProgress)
            unfinished.push_back(index);
    m_classLists.repair(how);
    reloadIndexed();
    for (const int index : unfinished)
        if (image(index).review.finished())
            mark(index, Mark::Unfinished, author);
}

std::vector<Problem> Project::problems() const {
    std::vector<Problem> all = m_classLists.problems();
    const auto add = [&](const std::vector<Problem>& more) {
        all.insert(all.end(), more.begin(), more.end());
    };
    add(m_store.problems());
    add(m_scan.problems);
    for (const ImageEntry& entry : m_images)
        add(entry.problems);
    return all;
}

void Project::reportUnreadable(int index, const QString& cause) {
    m_unreadable.insert(image(index).path, cause);
    reload(index);
}

/// The image as it is on disk at this moment, so that a change builds on outside edits.
const ImageEntry& Project::editable(int index) {
    refresh();
    load(m_images.at(index));
    if (!image(index).lock.isEmpty())
        throw Error(image(index).lock);
    return image(index);
}

void Project::commit(int index, const Revision& revision) {
    // A new class must not take a number that some label file already uses without a name.
    const QString path = image(index).path;
    if (std::ranges::any_of(revision.change.put, [&](const BoxChange::Put& put) {
            return m_labelSync.isNewLabel(path, put.box.label);
        }))
        indexAll();
    m_store.append("revision", path, revision.fields());
    if (image(index).damaged)
        m_labelSync.replaceDamaged(path, revision.size);
    reload(index);
}

void Project::edit(int index, const BoxChange& change, const QString& author) {
    const ImageEntry& entry = editable(index);
    LabelBoxes boxes = entry.boxes;
    change.applyTo(boxes);
    for (const auto& [at, label] : change.put)
        if (label.label.isEmpty() || label.label != label.label.trimmed() ||
            label.label.contains('\n') || label.box.clipped(frameOf(entry.size)) != label.box ||
            !(label.box.width() > 0 && label.box.height() > 0))
            throw Error(tr("A box needs a one-line class name and an area inside the image."));
    if (std::ssize(boxes) > YoloFile::mostRows)
        throw Error(tr("An image can hold %1 boxes at most.").arg(YoloFile::mostRows));
    if (boxes == entry.boxes && entry.status() != Status::Unlabelled && !entry.damaged)
        return;
    commit(index,
           {.parents = entry.revision.isEmpty() ? QStringList() : QStringList{entry.revision},
            .size = entry.size,
            .change = BoxChange::between(entry.boxes, boxes),
            .author = author});
}

void Project::resolveConflict(int index, const QString& revision, const QString& author) {
    const QSize size = editable(index).size;
    const History all = history(index);
    QStringList parents{revision};
    for (const Revision& head : all.heads())
        if (head.id != revision)
            parents.append(head.id);
    commit(index, {.parents = parents, .size = size, .change = {}, .author = author});
}

void Project::mark(int index, Mark mark, const QString& author) {
    edit(index, {}, author);
    record(index, "mark",
           {{"revision", image(index).revision}, {"mark", Review::key(mark)}, {"person", author}});
}

void Project::giveVerdict(int index, VerdictKind kind, const QString& name,
                          const QString& comment) {
    const QString seen = image(index).revision;
    const bool wasIndexed = image(index).indexed;
    const ImageEntry& entry = editable(index);
    const Person by = person(name);
    QString objection = entry.review.objection(kind, by);
    if (wasIndexed && entry.revision != seen)
        objection = tr("The boxes have just been changed elsewhere. Look at them again.");
    else if (entry.damaged)
        objection = tr("The label file is damaged. Check the boxes, then verify the image.");
    else if (objection.isEmpty() && kind == VerdictKind::Return && comment.trimmed().isEmpty())
        objection = tr("Say in a comment what should change.");
    if (!objection.isEmpty()) {
        Q_EMIT imageChanged(index);
        throw Error(objection);
    }

    const bool corrects = kind == VerdictKind::Accept && entry.review.corrected();
    const Verdict verdict{corrects ? VerdictKind::Correct : kind, entry.revision, by.name,
                          comment.trimmed(),
                          entry.review.round() + (kind == VerdictKind::Submit ? 1 : 0)};
    if (m_store.about(by.name.toCaseFolded(), "person").empty())
        setPerson(by);
    record(index, "verdict", verdict.fields());
}

void Project::record(int index, const QString& type, const QJsonObject& fields) {
    m_store.append(type, image(index).path, fields);
    reload(index);
}

std::vector<Person> Project::people() const {
    QMap<QString, Person> latest;
    for (const Record& record : m_store.ofType("person"))
        latest.insert(record.subject(),
                      {record.string("name"), record.string("role") == Review::key(Role::Senior)
                                                  ? Role::Senior
                                                  : Role::Annotator});
    return {latest.cbegin(), latest.cend()};
}

Person Project::person(const QString& name) const {
    for (const Person& known : people())
        if (sameName(known.name, name.simplified()))
            return known;
    return {name.simplified()};
}

void Project::setPerson(const Person& person) {
    const QString name = person.name.simplified();
    if (name.isEmpty())
        throw Error(tr("A person needs a name."));
    m_store.append("person", name.toCaseFolded(),
                   {{"name", name}, {"role", Review::key(person.role)}});
    Q_EMIT peopleChanged();
}

} // namespace fvrt
