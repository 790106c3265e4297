#include "dataset/project/label_sync.h"

#include "dataset/formats/text_file.h"
#include "dataset/project/review.h"

#include <QCryptographicHash>

namespace fvrt {
namespace {

using Source = Revision::Source;

// The image has moved and left its label file behind.
constexpr const char* leftBehind = "moved";
constexpr const char* original = "original";

/// A format's key, or `original` for a file that is only read.
QString kindOf(const LabelSource& source) {
    return source.origin == source.path ? formatKey(source.format) : original;
}

/// What this copy last saw in a label file: "revision[+][:kind]", with a plus if it was verified.
QString seenText(const QString& revision, std::optional<bool> verified, const QString& kind) {
    return revision + (verified.value_or(false) ? "+:" : ":") + kind;
}

} // namespace

struct LabelSync::State {
    const KnownImage& image;
    History history;
    bool verified = false; ///< by the records
    QString seen = {};     ///< the revision that the file held when this copy last looked
    bool seenVerified = false;
    QString seenKind = {};
    LabelSource source = {};

    const Revision* head() const { return history.head(); }

    /// On the image as it is now, which may be a larger or smaller replacement.
    LabelBoxes boxesAt(const QString& revision) const {
        const std::vector<const Revision*> line = history.lineage(revision);
        return line.empty()
                   ? LabelBoxes()
                   : rescaled(history.boxesAt(revision), line.back()->size, image.info.size);
    }

    bool holds(const FileLabels& labels, const QString& revision, StatedFlags flags) const {
        return sameInFile(labels.boxes, history.boxesAt(revision), image.info.size, flags);
    }

    /// In all that the file speaks of.
    bool fileHolds(const QString& revision) const {
        const std::vector<const Revision*> line = history.lineage(revision);
        return source.exists() && !line.empty() && line.back()->size == image.info.size &&
               holds(source.labels, revision, source.labels.stated);
    }

    /// Whether writing the head would add nothing to the file.
    bool fileHasAll() const {
        const bool flags = source.format == Format::Voc;
        return fileHolds(head()->id) && holds(source.labels, head()->id, {flags, flags}) &&
               source.labels.verified.value_or(verified) == verified;
    }
};

LabelSync::LabelSync(const QString& root, LabelFinder& finder, ClassLists& classes,
                     RecordStore& store, Access access)
    : m_root(root), m_finder(finder), m_classes(classes), m_store(store), m_access(access) {}

LabelSync::State LabelSync::stateOf(const KnownImage& image) {
    const Records records = m_store.about(image.subject);
    State state{image, History(records)};
    if (state.head() != nullptr) {
        state.verified = Review(state.history, records).mark() == Mark::Verified;
        const QStringList seen = m_store.revisionInFile(image.subject).split(':');
        state.seenVerified = seen.first().endsWith('+');
        state.seen = seen.first().chopped(state.seenVerified ? 1 : 0);
        state.seenKind = seen.value(1, formatKey(Format::Yolo));
    }
    // An image that people have worked on here stays with the file that has their work.
    state.source = m_finder.find(image.path, image.info, [&](const LabelSource& file) {
        const auto byPeople = [](const Record& record) { return !record.string("time").isEmpty(); };
        return state.head() != nullptr && std::ranges::any_of(records, byPeople) &&
               (state.seen.isEmpty() ? state.holds(file.labels, state.head()->id, {})
                                     : kindOf(file) == state.seenKind);
    });
    if (image.moved && !state.source.exists() && state.head() != nullptr)
        m_store.setRevisionInFile(image.subject, state.seen = leftBehind);
    if (state.seen == leftBehind && state.source.exists())
        state.seen.clear();
    return state;
}

/// A revision that changes no box, so that marks and verdicts on the old picture lapse.
void LabelSync::reopen(const KnownImage& image) {
    const History history(m_store.about(image.subject, "revision"));
    if (const Revision* head = history.head()) {
        const Revision same{
            .parents = {head->id}, .source = head->source, .size = head->size, .change = {}};
        m_store.observe(Record::make("revision", image.subject, same.fields()));
    }
}

LabelSync::Outcome LabelSync::sync(const KnownImage& image) {
    if (image.repainted)
        reopen(image);
    const State state = stateOf(image);
    const LabelSource& file = state.source;
    Outcome outcome{file, file.labels.damaged};
    const Revision* head = state.head();
    const bool readable = file.lock.isEmpty() || (head == nullptr && file.origin != file.path);
    if (!readable || (!file.exists() && (head == nullptr || head->source == Source::RemovedFile)))
        return outcome;
    if (head == nullptr) {
        import(state);
        return outcome;
    }
    // A file that this copy has never seen may not have arrived yet, and a collection may have
    // been cut short.
    outcome.damaged |= !file.exists() && (state.seen.isEmpty() || state.seenKind == original) &&
                       head->source != Source::Edit;
    if (outcome.damaged) {
        if (!file.exists() || head->source != Source::DamagedFile)
            outcome.source.problems.push_back(
                {m_root.relativeFilePath(file.exists() ? file.origin : file.path),
                 file.exists() ? tr("the boxes shown are from before it was damaged")
                               : tr("the file is missing; the boxes shown are the last it held")});
        return outcome;
    }

    const bool provisional =
        head->source == Source::DamagedFile || head->source == Source::RemovedFile;
    const bool untouched =
        state.seen.isEmpty() || state.seen == leftBehind
            ? !file.exists()
            : state.fileHolds(state.seen) &&
                  file.labels.verified.value_or(state.seenVerified) == state.seenVerified;
    if (!provisional && untouched) {
        catchUp(state, outcome);
    } else if (!provisional && state.fileHolds(head->id)) {
        takeVerified(state, head->id, state.verified);
    } else {
        outcome.overtaken = provisional ? QString() : head->id;
        import(state);
    }
    return outcome;
}

/// The file is as this copy last saw it, so whatever differs is the history's doing.
void LabelSync::catchUp(const State& state, Outcome& outcome) {
    const LabelSource& file = state.source;
    const QString head = state.head()->id;

    if (state.seen == head && (file.origin != file.path ||
                               file.labels.verified.value_or(state.verified) == state.verified))
        return;
    if (state.fileHasAll()) {
        m_store.setRevisionInFile(state.image.subject,
                                  seenText(head, file.labels.verified, kindOf(file)));
        return;
    }
    try {
        if (m_access == Access::ReadWrite)
            write(state, file.path, file.format);
    } catch (const Error& error) {
        outcome.source.problems.push_back({m_root.relativeFilePath(file.path), messageOf(error)});
        outcome.unsaved = true;
    }
}

/// The file holds `revision`. Where it differs from the records on being verified, it is right.
void LabelSync::takeVerified(const State& state, const QString& revision, bool recorded) {
    const QString& subject = state.image.subject;
    const std::optional<bool> said = state.source.labels.verified;
    // An original is never written, so it cannot know that the image was verified here.
    if (said.value_or(recorded) != recorded && (!recorded || kindOf(state.source) != original))
        m_store.observe(
            Record::make("mark", subject,
                         {{"revision", revision},
                          {"seq", m_store.nextSequence(subject)},
                          {"mark", Review::key(recorded ? Mark::Finished : Mark::Verified)}}));
    m_store.setRevisionInFile(subject, state.source.exists()
                                           ? seenText(revision, said, kindOf(state.source))
                                           : QString());
}

void LabelSync::import(const State& state) {
    const LabelSource& file = state.source;
    const History& history = state.history;
    const FileLabels& read = file.labels;
    Revision revision{.source = !file.exists() ? Source::RemovedFile
                                : read.damaged ? Source::DamagedFile
                                               : Source::File,
                      .size = state.image.info.size,
                      .change = {}};
    if (const Revision* head = state.head()) {
        const Revision* known =
            file.exists() ? history.findState(head->id, read.boxes, revision.size, read.stated)
                          : nullptr;
        // In a copy opened for the first time, a file that equals an older revision was either
        // changed back or has yet to catch up. It branches off there, and a person settles the
        // conflict.
        const bool ambiguous =
            known != nullptr && head->source == Source::Edit && state.seen.isEmpty();
        revision.parents = {ambiguous ? known->id : head->id};
        revision.change = BoxChange::between(
            history.boxesAt(revision.parents.first()),
            known != nullptr ? history.boxesAt(known->id)
                             : inheritIdentities(read.boxes, state.boxesAt(head->id),
                                                 head->id.left(6) + '.', read.stated));
        // A file that was only away for a while keeps its review.
        if (head->source == Source::RemovedFile && !read.damaged &&
            state.fileHolds(head->parents.value(0)))
            revision.continues = head->parents.value(0);
    } else {
        revision.change = BoxChange::between({}, inheritIdentities(read.boxes, {}, {}));
    }
    // It has no author or time, so the same file is the same revision on every machine.
    const Record record = Record::make("revision", state.image.subject, revision.fields());
    m_store.batch([&] {
        m_store.observe(record);
        takeVerified(state, record.id, false);
    });
}

QByteArray LabelSync::bytesFor(const State& state, const QString& path, Format format) {
    const Draft draft{state.boxesAt(state.head()->id), state.verified,
                      state.boxesAt(state.seen.isEmpty() ? state.head()->id : state.seen),
                      &m_fragments[{state.image.subject, static_cast<int>(format)}]};
    const QStringList names = format == Format::Yolo
                                  ? m_classes.listSpelling(folderOf(path), draft.boxes)
                                  : QStringList();
    return labelBytes(format, path, state.image.info, names, draft);
}

void LabelSync::write(const State& state, const QString& path, Format format) {
    writeFile(path, bytesFor(state, path, format));
    m_store.setRevisionInFile(
        state.image.subject,
        seenText(state.head()->id, state.verified && format != Format::Yolo, formatKey(format)));
}

void LabelSync::setAside(const QString& file, const KnownImage& image, const char* folder) const {
    const QByteArray bytes = readBytes(file);
    const QString hash = QCryptographicHash::hash(bytes, QCryptographicHash::Md5).toHex().left(8);
    writeFile(
        m_root.filePath(QString(".fvrt/%1/%2.%3").arg(folder, withoutSuffix(image.path), hash) +
                        file.mid(file.lastIndexOf('.'))),
        bytes);
}

void LabelSync::replaceDamaged(const KnownImage& image) {
    const State state = stateOf(image);
    if (state.source.origin == state.source.path)
        setAside(state.source.path, image, "damaged");
    write(state, state.source.path, state.source.format);
}

void LabelSync::convert(const KnownImage& image, Format format) {
    const State state = stateOf(image);
    const LabelSource& file = state.source;
    const QString path = m_finder.placeFor(image.path, image.info, format);
    if (path.isEmpty())
        throw Error(tr("%1 cannot be saved as %2: another kind of file has that name.")
                        .arg(image.path, formatTitle(format)));
    if (!file.exists() || path == file.origin)
        return;
    if (file.labels.shared)
        throw Error(
            tr("%1 also holds other images' labels, so it keeps its format.").arg(file.origin));
    QStringList replaced = file.passedOver;
    if (file.origin == file.path) {
        replaced.append(file.path);
        if (file.format != Format::Yolo)
            bytesFor(state, file.path, file.format); // collects its records, for the way back
    }
    for (const QString& old : std::as_const(replaced))
        setAside(old, image, "replaced");
    write(state, path, format);
    for (const QString& old : std::as_const(replaced))
        if (old != path && !QFile::remove(old))
            throw Error(tr("%1 could not be removed.").arg(old));
}

} // namespace fvrt
