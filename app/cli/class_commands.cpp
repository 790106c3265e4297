#include "app/cli/commands.h"

#include "dataset/project/class_changes.h"
#include "dataset/project/statistics.h"

#include <QJsonArray>

namespace fvrt {
namespace {

ClassChange changeAsked(const Project& project, const QString& verb, const QStringList& names) {
    if (names.size() != (verb == "remove" ? 1 : 2))
        throw UsageError(Cli::tr("remove takes one class; rename and merge take two names."));
    if (!project.classes().contains(names[0]))
        throw Error(Cli::tr("The project has no class “%1”.").arg(names[0]));
    if (verb != "remove" && !isClassName(names[1]))
        throw UsageError(Cli::tr("A class needs a one-line name."));
    ClassChange change = ClassChange::of(names[0], names.value(1), project.classes());
    if ((change.kind == ClassChange::Kind::Merge) != (verb == "merge"))
        throw Error((verb == "merge" ? Cli::tr("The project has no class “%1”.")
                                     : Cli::tr("“%1” exists; merge into it instead."))
                        .arg(names[1]));
    return change;
}

} // namespace

Exit runClasses(Arguments& arguments) {
    arguments.flag("starter", Cli::tr("For add: our list of 40 fruits and vegetables."));
    arguments.flag("preview", Cli::tr("Say what rename, merge or remove would change, and stop."));
    arguments.option("as", "NAME", Cli::tr("Who the history says made the change."));
    arguments.parse(2, 100000);
    const QString verb = arguments.words().first();
    const QStringList names = arguments.words().mid(2);
    if (!QStringList{"list", "add", "rename", "merge", "remove", "undo"}.contains(verb))
        throw UsageError(Cli::tr("The first word is list, add, rename, merge, remove or undo."));
    const bool looks = verb == "list" || arguments.has("preview");
    Project project(arguments.words()[1], looks ? Access::ReadOnly : Access::ReadWrite);
    project.indexAll();

    QJsonObject json;
    if (verb == "add") {
        project.now([&](Bookkeeper& books) {
            addClasses(books, arguments.has("starter") ? names + starterClasses() : names);
        });
    } else if (verb == "undo") {
        project.now([&](Bookkeeper& books) {
            const std::optional<ClassChange> latest = ClassChange::latest(books);
            if (!latest)
                throw Error(Cli::tr("There is no change to the classes to undo."));
            latest->undo(books, arguments.text("as"));
            say(Cli::tr("Undone: %1.").arg(latest->title()));
        });
    } else if (verb != "list") {
        const ClassChange change = changeAsked(project, verb, names);
        const ClassCounts counts =
            Statistics(project).classes[project.classes().indexOf(change.from)];
        json = {{"boxes", counts.boxes}, {"images", counts.images}};
        say(Cli::tr("%1. Boxes: %2, in %3 images.")
                .arg(change.title(), QString::number(counts.boxes),
                     QString::number(counts.images)));
        if (!looks)
            project.now([&](Bookkeeper& books) { change.make(books, arguments.text("as")); });
    }
    json["classes"] = QJsonArray::fromStringList(project.classes());
    arguments.json() ? print(json) : print(project.classes().join('\n'));
    say(project.problems());
    return std::ranges::count(project.images(), true, &ImageEntry::unsaved) == 0 ? Exit::Done
                                                                                 : Exit::Failed;
}

Exit runHints(Arguments& arguments) {
    arguments.parse(1, 1);
    Project project(arguments.words().first(), Access::ReadOnly);
    project.indexAll();
    say(project.problems());
    QJsonArray listed;
    for (const ImageEntry& image : project.images()) {
        for (const Hint& hint : image.hints) {
            const LabelBox& label = *findBox(image.boxes, hint.box);
            listed.append(QJsonObject{{"image", image.path},
                                      {"hint", hint.key()},
                                      {"label", label.label},
                                      {"xyxy", toJson(label.box)}});
            if (!arguments.json())
                print(Cli::tr("%1: %2: %3 at %4, %5")
                          .arg(image.path, hint.title(), label.label,
                               QString::number(qRound(label.box.x1)),
                               QString::number(qRound(label.box.y1))));
        }
    }
    const int boxes = Statistics(project).boxes;
    arguments.json() ? print({{"hints", listed}, {"boxes", boxes}})
                     : print(Cli::tr("Hints: %1, among %2 boxes.").arg(listed.size()).arg(boxes));
    return Exit::Done;
}

} // namespace fvrt
