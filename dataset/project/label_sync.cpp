#include "dataset/project/label_sync.h"

#include "dataset/formats/text_file.h"

namespace fvrt {

namespace {

using Source = Revision::Source;

/// The head's boxes on the image as it is now, which may be a larger or smaller replacement.
LabelBoxes headBoxes(const History& history, QSize size) {
    const Revision& head = *history.head();
    LabelBoxes boxes = history.boxesAt(head.id);
    for (LabelBox& label : boxes)
        label.box = label.box.scaled(1.0 * size.width() / head.size.width(),
                                     1.0 * size.height() / head.size.height());
    return boxes;
}

} // namespace

LabelSync::LabelSync(const QString& root, const QStringList& images, const Layout& layout,
                     ClassLists& classes, RecordStore& store, Access access)
    : m_root(root), m_layout(layout), m_classes(classes), m_store(store), m_access(access) {
    for (const QString& image : images)
        m_imagesByStem[withoutSuffix(image)].append(image);
    // Of two images with one stem, the label file stays with the one that has a history.
    for (QStringList& sharing : m_imagesByStem)
        if (sharing.size() > 1)
            std::stable_partition(sharing.begin(), sharing.end(), [&](const QString& image) {
                return !m_store.about(image, "revision").empty();
            });
}

void LabelSync::checkNeighbours(const QString& image, const LabelFile& file,
                                Outcome& outcome) const {
    const QString stem = withoutSuffix(image);
    const QString owner = m_imagesByStem.value(stem).value(0);
    Problem obstacle;
    if (owner != image)
        obstacle = {image,
                    tr("shares its label file's name with %1; rename one of them").arg(owner)};
    else if (ClassFile::fileNames().contains(QFileInfo(file.path).fileName()))
        obstacle = {image, tr("its label file would be the class list; rename the image")};
    else if (!file.exists && m_root.exists(stem + ".xml"))
        obstacle = {stem + ".xml", tr("Pascal VOC labels cannot be read; convert them to YOLO")};
    else if (!file.exists && m_root.exists(stem + ".json"))
        outcome.problems.push_back({stem + ".json", tr("labels in JSON files are not read")});
    if (!obstacle.file.isEmpty()) {
        outcome.problems.push_back(obstacle);
        outcome.lock = obstacle.file + ": " + obstacle.message;
    }
}

LabelSync::LabelFile LabelSync::read(const QString& image, QSize size, Outcome& outcome) {
    LabelFile file{m_layout.labelFile(m_root.filePath(image))};
    file.exists = QFileInfo::exists(file.path);
    const QString name = m_root.relativeFilePath(file.path);
    const ClassList list = m_classes.listFor(folderOf(file.path));
    if (!list.fault.isEmpty())
        outcome.lock = m_root.relativeFilePath(list.path) + ": " + list.fault;
    checkNeighbours(image, file, outcome);
    if (!file.exists || !outcome.lock.isEmpty())
        return file;
    try {
        file.content = YoloFile(readText(file.path), list.names, size);
    } catch (const Error& error) {
        outcome.problems.push_back({name, messageOf(error)});
        outcome.lock = name + ": " + messageOf(error);
    }
    for (const QString& remark : file.content.remarks())
        outcome.problems.push_back({name, remark});
    outcome.damaged = file.content.damaged();
    m_classes.reserve(file.content.unnamedIds());
    return file;
}

LabelSync::Outcome LabelSync::sync(const QString& image, QSize size) {
    Outcome outcome;
    const LabelFile file = read(image, size, outcome);
    if (!outcome.lock.isEmpty())
        return outcome;
    const History history(m_store.about(image, "revision"));
    const Revision* head = history.head();
    if (head == nullptr) {
        if (file.exists)
            import(image, size, history, file);
        return outcome;
    }
    const QString seen = m_store.revisionInFile(image);
    if (!file.exists && head->source == Source::RemovedFile)
        return outcome;
    // A file that this copy has never seen may have been deleted, or may not have arrived yet.
    outcome.damaged =
        outcome.damaged || (!file.exists && seen.isEmpty() && head->source != Source::Edit);
    if (outcome.damaged) {
        if (!file.exists || head->source != Source::DamagedFile)
            outcome.problems.push_back(
                {m_root.relativeFilePath(file.path),
                 file.exists ? tr("the boxes shown are from before it was damaged")
                             : tr("the file is missing; the boxes shown are the last it held")});
        return outcome;
    }

    const auto holds = [&](const QString& revision) {
        return file.exists && sameInFile(file.content.boxes(), history.boxesAt(revision), size);
    };
    const bool provisional =
        head->source == Source::DamagedFile || head->source == Source::RemovedFile;
    if (!provisional && holds(head->id)) {
        if (seen != head->id)
            m_store.setRevisionInFile(image, head->id);
    } else if (!provisional && (seen.isEmpty() ? !file.exists : holds(seen))) {
        try {
            if (m_access == Access::ReadWrite)
                write(image, size, history, file);
        } catch (const Error& error) {
            outcome.problems.push_back({m_root.relativeFilePath(file.path), messageOf(error)});
            outcome.unsaved = true;
        }
    } else {
        import(image, size, history, file);
    }
    return outcome;
}

void LabelSync::import(const QString& image, QSize size, const History& history,
                       const LabelFile& file) {
    Revision revision{.source = !file.exists             ? Source::RemovedFile
                                : file.content.damaged() ? Source::DamagedFile
                                                         : Source::File,
                      .size = size,
                      .change = {}};
    const LabelBoxes& read = file.content.boxes();
    if (const Revision* head = history.head()) {
        const Revision* known = file.exists ? history.findState(head->id, read, size) : nullptr;
        // In a copy opened for the first time, a file that equals an older revision was either
        // changed back or has yet to catch up. It branches off there, and a person settles the
        // conflict.
        const bool ambiguous = known != nullptr && head->source == Source::Edit &&
                               m_store.revisionInFile(image).isEmpty();
        revision.parents = {ambiguous ? known->id : head->id};
        revision.change =
            BoxChange::between(history.boxesAt(revision.parents.first()),
                               known != nullptr ? history.boxesAt(known->id)
                                                : inheritIdentities(read, headBoxes(history, size),
                                                                    head->id.left(6) + '.'));
    } else {
        revision.change = BoxChange::between({}, inheritIdentities(read, {}, {}));
    }
    // It has no author or time, so the same file is the same revision on every machine.
    const Record record = Record::make("revision", image, revision.fields());
    m_store.batch([&] {
        m_store.observe(record);
        m_store.setRevisionInFile(image, file.exists ? record.id : QString());
    });
}

void LabelSync::write(const QString& image, QSize size, const History& history,
                      const LabelFile& file) {
    const LabelBoxes boxes = headBoxes(history, size);
    const QString folder = folderOf(file.path);
    ClassList list = m_classes.listFor(folder);
    for (const LabelBox& label : boxes) {
        if (!m_classes.canSpell(list, label.label)) {
            m_classes.append(folder, label.label);
            list = m_classes.listFor(folder);
        }
    }
    writeFile(file.path, file.content.rewritten(boxes, list.names, size));
    m_store.setRevisionInFile(image, history.head()->id);
}

void LabelSync::replaceDamaged(const QString& image, QSize size) {
    Outcome outcome;
    const LabelFile file = read(image, size, outcome);
    const History history(m_store.about(image, "revision"));
    const QString kept = m_root.filePath(
        QString(".fvrt/damaged/%1.%2.txt").arg(withoutSuffix(image), history.head()->id.left(8)));
    m_root.mkpath(folderOf(kept));
    if (file.exists && !QFileInfo::exists(kept) && !QFile::copy(file.path, kept))
        throw Error(tr("%1 is damaged and could not be set aside.").arg(file.path));
    write(image, size, history, file);
}

bool LabelSync::isNewLabel(const QString& image, const QString& label) {
    const QString folder = folderOf(m_layout.labelFile(m_root.filePath(image)));
    return !m_classes.canSpell(m_classes.listFor(folder), label);
}

} // namespace fvrt
