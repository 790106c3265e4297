#include "dataset/project/class_changes.h"

namespace fvrt {
namespace {

using Kind = ClassChange::Kind;
using Rewrite = std::function<LabelBoxes(int index, LabelBoxes boxes)>;

constexpr const char* subject = ".fvrt/classes";

const QStringList& kindKeys() {
    static const QStringList keys{"rename", "merge", "remove"};
    return keys;
}

void requireName(const QString& name) {
    if (!isClassName(name))
        throw Error(ClassChange::tr("A class needs a one-line name."));
}

/// Refuses, before anything is changed, if one of the images could not follow.
std::map<int, Revision> revisionsFor(Bookkeeper& books, const Rewrite& rewrite,
                                     const QString& batch, const QString& author) {
    books.refresh();
    if (books.classLists().anyChangedOutside())
        throw Error(
            ClassChange::tr("A class list was changed outside the workbench. Repair it first."));
    std::map<int, Revision> revisions;
    books.store().batch([&] {
        for (int index = 0; index < books.imageCount(); ++index) {
            const ImageEntry entry = books.load(index);
            const BoxChange change =
                entry.deleted ? BoxChange()
                              : BoxChange::between(entry.boxes, rewrite(index, entry.boxes));
            if (change.isEmpty())
                continue;
            if (!entry.lock.isEmpty() || entry.damaged || entry.unsaved ||
                entry.status() == Status::Conflict)
                throw Error(ClassChange::tr("%1 has this class, and a problem or a conflict. "
                                            "Settle that first; nothing was changed.")
                                .arg(entry.path));
            revisions[index] = {.parents = {entry.revision},
                                .size = entry.size,
                                .change = change,
                                .author = author,
                                .continues = entry.revision,
                                .batch = batch};
        }
    });
    return revisions;
}

LabelBoxes relabelled(LabelBoxes boxes, const QString& from, const QString& to) {
    for (LabelBox& box : boxes)
        if (box.label == from)
            box.label = to;
    std::erase_if(boxes, [](const LabelBox& box) { return box.label.isEmpty(); });
    return boxes;
}

Settings swapped(Settings settings, const QString& retired, const QString& offered, bool inPlace) {
    const qsizetype place = inPlace ? settings.addedClasses.indexOf(retired) : -1;
    if (!offered.isEmpty() && !settings.addedClasses.contains(offered))
        settings.addedClasses.insert(place < 0 ? settings.addedClasses.size() : place, offered);
    settings.addedClasses.removeAll(retired);
    settings.retiredClasses.removeAll(offered);
    if (!retired.isEmpty() && !settings.retiredClasses.contains(retired))
        settings.retiredClasses.append(retired);
    return settings;
}

/// Stores a change with its revisions. A renamed class keeps its line in class lists, so that no
/// YOLO file has to be written.
void store(Bookkeeper& books, const std::map<int, Revision>& revisions, const ClassChange& step,
           const QJsonObject& fields) {
    const bool renames = step.kind == Kind::Rename;
    const Settings settings = swapped(books.settings(), step.from, step.to, renames);
    try {
        books.commit(revisions, [&] {
            books.store().append("class-change", subject, fields);
            books.setSettings(settings);
            if (renames)
                books.classLists().rename(step.from, step.to);
        });
    } catch (const std::exception&) {
        books.classLists().refresh();
        books.classLists().repair(ClassLists::Repair::RestoreLists);
        throw;
    }
    books.reloadIndexed();
}

} // namespace

ClassChange ClassChange::of(const QString& from, const QString& to, const QStringList& classes) {
    return {to.isEmpty()           ? Kind::Remove
            : classes.contains(to) ? Kind::Merge
                                   : Kind::Rename,
            from, to};
}

std::optional<ClassChange> ClassChange::latest(Bookkeeper& books) {
    std::vector<ClassChange> standing;
    for (const Record& record : books.store().about(subject, "class-change")) {
        const qsizetype kind = kindKeys().indexOf(record.string("kind"));
        if (kind >= 0)
            standing.push_back({static_cast<Kind>(kind), record.string("from"), record.string("to"),
                                record.string("batch")});
        std::erase_if(standing, [&](const ClassChange& change) {
            return change.id == record.string("undoes");
        });
    }
    return standing.empty() ? std::nullopt : std::optional(standing.back());
}

QString ClassChange::title() const {
    return kind == Kind::Remove
               ? tr("Remove “%1”").arg(from)
               : (kind == Kind::Merge ? tr("Merge “%1” into “%2”") : tr("Rename “%1” to “%2”"))
                     .arg(from, to);
}

void ClassChange::make(Bookkeeper& books, const QString& author) const {
    if (kind != Kind::Remove)
        requireName(to);
    const QString batch = newBoxId();
    const auto revisions = revisionsFor(
        books, [&](int, LabelBoxes boxes) { return relabelled(std::move(boxes), from, to); }, batch,
        author);
    if (from == to || !books.classLists().classes().contains(from))
        throw Error(tr("“%1” is not a class that can be changed to “%2”.").arg(from, to));
    store(books, revisions, *this,
          {{"kind", kindKeys()[static_cast<int>(kind)]},
           {"from", from},
           {"to", to},
           {"batch", batch},
           {"person", author}});
}

void ClassChange::undo(Bookkeeper& books, const QString& author) const {
    const auto restored = [&](int index, LabelBoxes boxes) {
        if (kind == Kind::Rename)
            return relabelled(std::move(boxes), to, from);
        const History history = books.history(index);
        for (const Revision* revision :
             history.lineage(history.head() != nullptr ? history.head()->id : QString())) {
            if (revision->batch != id)
                continue;
            BoxChange back = BoxChange::between(history.boxesAt(revision->id),
                                                history.boxesAt(revision->parents.value(0)));
            for (const BoxChange::Put& put :
                 kind == Kind::Merge ? std::exchange(back.put, {}) : std::vector<BoxChange::Put>())
                for (LabelBox& box : boxes)
                    if (box.id == put.box.id && box.label == to)
                        box.label = from;
            back.applyTo(boxes);
        }
        return boxes;
    };
    const auto revisions = revisionsFor(books, restored, newBoxId(), author);
    store(books, revisions, {kind, kind == Kind::Rename ? to : QString(), from},
          {{"undoes", id}, {"person", author}});
}

void addClasses(Bookkeeper& books, const QStringList& names) {
    books.refresh();
    Settings settings = books.settings();
    for (const QString& name : names) {
        requireName(name);
        settings = swapped(settings, {}, name, false);
    }
    books.setSettings(settings);
}

QStringList starterClasses() {
    return {"apple",      "apricot",    "avocado",     "banana",    "blueberry",   "cherry",
            "grape",      "kiwi",       "lemon",       "mango",     "melon",       "orange",
            "papaya",     "peach",      "pear",        "pineapple", "plum",        "pomegranate",
            "strawberry", "watermelon", "aubergine",   "beetroot",  "bell pepper", "broccoli",
            "cabbage",    "carrot",     "cauliflower", "chilli",    "courgette",   "cucumber",
            "garlic",     "ginger",     "lettuce",     "mushroom",  "onion",       "potato",
            "pumpkin",    "radish",     "sweetcorn",   "tomato"};
}

} // namespace fvrt
