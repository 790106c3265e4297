#include "app/cli/commands.h"

#include "dataset/jobs/exporter.h"
#include "dataset/jobs/importer.h"

#include <QJsonArray>

namespace fvrt {
namespace {

/// Gives each image a label file of its own in that format, and returns how many there were.
int convertAll(Project& project, Format format) {
    int converted = 0;
    project.now([&](Bookkeeper& books) {
        Settings settings = books.settings();
        settings.format = format;
        books.setSettings(settings);
    });
    project.indexAll();
    ProgressBar bar;
    for (int index = 0; index < project.imageCount(); ++index) {
        const ImageEntry& image = project.image(index);
        if (image.lock.isEmpty() && !image.damaged && image.status() != Status::Unlabelled &&
            image.format != format) {
            project.now([&](Bookkeeper& books) { books.convert(index, format); });
            ++converted;
        }
        bar.count(Cli::tr("Converting"), index + 1, project.imageCount());
    }
    return converted;
}

} // namespace

Exit runImport(Arguments& arguments) {
    arguments.option("format", "yolo|voc|createml",
                     Cli::tr("Make it the project's, and convert the label files to it."));
    arguments.flag("replace", Cli::tr("Also take SOURCE's boxes for images that have others."));
    arguments.option("as", "NAME", Cli::tr("Who the history says imported them."));
    arguments.parse(1, 2);
    const std::optional<Format> format = formatNamed(arguments.text("format"));
    if (arguments.has("format") && !format)
        throw UsageError(Cli::tr("--format takes yolo, voc or createml."));

    Project project(arguments.words().first());
    Importer::Result result;
    std::optional<Importer> importer;
    if (arguments.words().size() > 1)
        project.now(
            [&](Bookkeeper& books) { importer.emplace(arguments.words().last(), books.images()); });
    const int converted =
        format || !importer ? convertAll(project, format.value_or(project.overview().format)) : 0;
    if (importer)
        project.now([&](Bookkeeper& books) {
            result = importer->apply(books, arguments.has("replace"), arguments.text("as"));
        });
    say(project.problems());
    say(result.problems);
    if (arguments.json())
        print({{"images", result.images},
               {"boxes", result.boxes},
               {"kept", result.kept},
               {"converted", converted}});
    else if (importer)
        print(Cli::tr("Images imported: %1, with %2 boxes. Keeping other boxes, for want of "
                      "--replace: %3.")
                  .arg(result.images)
                  .arg(result.boxes)
                  .arg(result.kept));
    else
        print(Cli::tr("Label files written as %1: %2.")
                  .arg(formatTitle(project.overview().format))
                  .arg(converted));
    return result.problems.empty() &&
                   std::ranges::count(project.images(), true, &ImageEntry::unsaved) == 0
               ? Exit::Done
               : Exit::Failed;
}

Exit runExport(Arguments& arguments) {
    QStringList keys;
    for (const Exporter::Kind& kind : Exporter::kinds())
        keys.append(kind.key);
    arguments.option("format", keys.join('|'), Cli::tr("The format to write."));
    arguments.option("out", "PATH",
                     Cli::tr("A new folder for images and labels. For coco and cvat, a file gets "
                             "the labels alone."));
    arguments.subsetOption();
    arguments.parse(1, 1);
    if (!keys.contains(arguments.required("format")))
        throw UsageError(Cli::tr("--format takes one of %1.").arg(keys.join(", ")));
    const QString path = arguments.required("out");
    const Subset subset = arguments.subset();

    Project project(arguments.words().first(), Access::ReadOnly);
    const Exporter exporter(project, arguments.text("format"), path, subset);
    say(project.problems());
    {
        ProgressBar bar;
        exporter.write(
            [&](int done, int total) { return bar.count(Cli::tr("Exporting"), done, total); });
    }
    for (const QString& note : exporter.notes())
        say(note);
    if (arguments.json())
        print({{"out", path},
               {"images", exporter.imageCount()},
               {"left_out", exporter.leftOut()},
               {"notes", QJsonArray::fromStringList(exporter.notes())}});
    else
        print(Cli::tr("Images exported: %1. Left out as unlabelled, unfinished or unreadable: %2.")
                  .arg(exporter.imageCount())
                  .arg(exporter.leftOut()));
    return Exit::Done;
}

} // namespace fvrt
