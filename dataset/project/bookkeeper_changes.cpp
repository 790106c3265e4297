// What people do to a project.
#include "dataset/project/bookkeeper.h"

#include "dataset/formats/text_file.h"

namespace fvrt {

ImageEntry Bookkeeper::editable(int index) {
    refresh();
    const ImageEntry& entry = load(index);
    if (!entry.lock.isEmpty())
        throw Error(entry.lock);
    return entry;
}

void Bookkeeper::append(int index, const QString& type, const QJsonObject& fields) {
    const QString subject = subjectOf(index);
    m_store.change([&] {
        m_identities.remember(images()[index], subject);
        m_store.append(type, subject, fields);
    });
}

void Bookkeeper::record(int index, const QString& type, const QJsonObject& fields) {
    append(index, type, fields);
    load(index);
}

void Bookkeeper::commitEdit(int index, const ImageEntry& entry, const Revision& revision) {
    append(index, "revision", revision.fields());
    if (entry.damaged)
        m_labelSync.replaceDamaged(known(index));
    load(index);
}

void Bookkeeper::commit(const std::map<int, Revision>& revisions,
                        const std::function<void()>& alongside) {
    m_store.change([&] {
        for (const auto& [index, revision] : revisions)
            append(index, "revision", revision.fields());
        if (alongside)
            alongside();
    });
    refresh();
    for (const auto& [index, revision] : revisions)
        load(index);
}

void Bookkeeper::edit(int index, const BoxChange& change, const QString& author) {
    const ImageEntry entry = editable(index);
    LabelBoxes boxes = entry.boxes;
    change.applyTo(boxes);
    for (const auto& [at, label] : change.put)
        if (!isClassName(label.label) || label.box.clipped(frameOf(entry.size)) != label.box ||
            !(label.box.width() > 0 && label.box.height() > 0))
            throw Error(tr("A box needs a one-line class name and an area inside the image."));
    if (std::ssize(boxes) > mostBoxes)
        throw Error(tr("An image can hold %1 boxes at most.").arg(mostBoxes));
    if (boxes == entry.boxes && entry.status() != Status::Unlabelled && !entry.damaged)
        return;
    commitEdit(index, entry,
               {.parents = entry.revision.isEmpty() ? QStringList() : QStringList{entry.revision},
                .size = entry.size,
                .change = BoxChange::between(entry.boxes, boxes),
                .author = author});
}

void Bookkeeper::resolveConflict(int index, const QString& revision, const QString& author) {
    const ImageEntry entry = editable(index);
    const History all = history(index);
    QStringList parents{revision};
    for (const Revision& head : all.heads())
        if (head.id != revision)
            parents.append(head.id);
    commitEdit(index, entry,
               {.parents = parents, .size = entry.size, .change = {}, .author = author});
}

void Bookkeeper::mark(int index, Mark mark, const QString& author) {
    edit(index, {}, author);
    record(index, "mark",
           {{"revision", m_entries.at(index).revision},
            {"mark", Review::key(mark)},
            {"person", author}});
}

void Bookkeeper::giveVerdict(int index, VerdictKind kind, const QString& name,
                             const QString& comment, const std::optional<QString>& seen) {
    const ImageEntry entry = editable(index);
    const Person by = personAmong(m_people, name);
    QString objection = entry.review.objection(kind, by);
    if (seen.value_or(entry.revision) != entry.revision)
        objection = tr("The boxes have just been changed elsewhere. Look at them again.");
    else if (entry.damaged)
        objection = tr("The label file is damaged. Check the boxes, then verify the image.");
    else if (objection.isEmpty() && kind == VerdictKind::Return && comment.trimmed().isEmpty())
        objection = tr("Say in a comment what should change.");
    if (!objection.isEmpty())
        throw Error(objection);

    const bool corrects = kind == VerdictKind::Accept && entry.review.corrected();
    const Verdict verdict{corrects ? VerdictKind::Correct : kind, entry.revision, by.name,
                          comment.trimmed(),
                          entry.review.round() + (kind == VerdictKind::Submit ? 1 : 0)};
    if (m_store.about(by.name.toCaseFolded(), "person").empty())
        setPerson(by);
    record(index, "verdict", verdict.fields());
}

void Bookkeeper::convert(int index, Format format) {
    if (editable(index).damaged)
        throw Error(tr("The label file is damaged. Check the boxes, then verify the image."));
    m_store.change([] {}); // so that its flags outlive the old file
    m_labelSync.convert(known(index), format);
    load(index);
}

void Bookkeeper::saveCopy(int index, const QString& path, Format format) {
    const ImageEntry entry = editable(index);
    if (labelFiles(index).contains(path))
        return; // its own file is up to date
    if (readsLabelsFrom(path))
        throw Error(tr("%1 holds other labels of this project. Choose another name.").arg(path));
    // A class list that lies there keeps its numbers.
    const QString list = folderOf(path) + "/classes.txt";
    QStringList names = m_classLists.classes();
    if (format == Format::Yolo && path.startsWith(m_root + '/')) {
        names = m_classLists.listSpelling(folderOf(path), entry.boxes);
    } else if (format == Format::Yolo) {
        const QStringList there = QFileInfo::exists(list) ? ClassFile::read(list) : QStringList();
        names.removeIf([&](const QString& name) { return there.contains(name); });
        ClassFile::write(list, names = there + names);
    }
    writeFile(path, labelBytes(format, {}, known(index).info, names,
                               {entry.boxes, entry.review.mark() == Mark::Verified}));
}

void Bookkeeper::undoOutsideChanges(const QString& author) {
    sweepAll();
    std::map<int, Revision> revisions;
    for (const auto& [index, before] : std::map(m_overtaken)) {
        const ImageEntry entry = editable(index);
        revisions[index] = {.parents = {entry.revision},
                            .size = entry.size,
                            .change =
                                BoxChange::between(entry.boxes, history(index).boxesAt(before)),
                            .author = author,
                            .continues = before};
    }
    commit(revisions);
}

void Bookkeeper::repairClassLists(ClassLists::Repair how, const QString& author) {
    // Reading a label file anew would count its image as finished.
    std::vector<int> unfinished;
    m_store.batch([&] {
        for (int index = 0; index < imageCount(); ++index)
            if (load(index).status() == Status::InProgress)
                unfinished.push_back(index);
    });
    m_classLists.repair(how);
    reloadIndexed();
    for (const int index : unfinished)
        if (load(index).review.finished())
            mark(index, Mark::Unfinished, author);
    if (how == ClassLists::Repair::AdoptLists)
        acceptOutsideChanges();
}

void Bookkeeper::setSettings(const Settings& settings) {
    const bool otherFiles = settings.saveFolder != m_settings.saveFolder;
    const bool otherHints = settings.hints != m_settings.hints;
    m_store.change([&] { settings.write(m_store, m_root, true); });
    readSettings();
    if (otherFiles || otherHints)
        reloadIndexed();
    if (otherFiles)
        acceptOutsideChanges();
}

void Bookkeeper::setPerson(const Person& person) {
    const QString name = person.name.simplified();
    if (name.isEmpty())
        throw Error(tr("A person needs a name."));
    m_store.append("person", name.toCaseFolded(),
                   {{"name", name}, {"role", Review::key(person.role)}});
    readPeople();
}

} // namespace fvrt
