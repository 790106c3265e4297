#include "app/cli/commands.h"

#include "dataset/images/image_reader.h"
#include "dataset/project/statistics.h"

#include <QJsonArray>
#include <QtConcurrentMap>

namespace fvrt {
namespace {

/// Finds damage that an image's header does not betray.
void decodeAll(Project& project) {
    QStringList files;
    for (int index = 0; index < project.imageCount(); ++index)
        files.append(project.imageFile(index));
    QThreadPool decoders;
    const QFuture<QString> faults = QtConcurrent::mapped(&decoders, files, [](const QString& file) {
        try {
            ImageReader::readQuickly(file, {64, 64});
            return QString();
        } catch (const Error& error) {
            return messageOf(error);
        }
    });
    project.indexAll();
    ProgressBar bar;
    for (int index = 0; index < project.imageCount(); ++index) {
        if (const QString fault = faults.resultAt(index); !fault.isEmpty())
            project.reportUnreadable(index, fault);
        bar.count(Cli::tr("Decoding"), index + 1, project.imageCount());
    }
}

} // namespace

Exit runCheck(Arguments& arguments) {
    arguments.parse(1, 1);
    Project project(arguments.words().first(), Access::ReadOnly);
    decodeAll(project);
    const std::vector<Problem> problems = project.problems();
    if (arguments.json()) {
        QVariantMap images;
        for (const ImageEntry& image : project.images()) {
            QJsonArray boxes;
            for (const LabelBox& box : image.boxes)
                boxes.append(QJsonObject{{"label", box.label},
                                         {"xyxy", toJson(box.box)},
                                         {"occluded", box.occluded},
                                         {"difficult", box.difficult}});
            images.insert(image.path, boxes);
        }
        QJsonArray listed;
        for (const Problem& problem : problems)
            listed.append(QJsonObject{{"file", problem.file}, {"message", problem.message}});
        print({{"images", QJsonObject::fromVariantMap(images)}, {"problems", listed}});
    } else {
        for (const Problem& problem : problems)
            print(problem.file + ": " + problem.message);
        print(Cli::tr("Images: %1. Boxes: %2. Problems: %3.")
                  .arg(project.imageCount())
                  .arg(Statistics(project).boxes)
                  .arg(problems.size()));
    }
    return problems.empty() ? Exit::Done : Exit::Failed;
}

Exit runStats(Arguments& arguments) {
    arguments.parse(1, 1);
    Project project(arguments.words().first(), Access::ReadOnly);
    project.indexAll();
    say(project.problems());
    const Statistics statistics(project);
    QJsonArray classes;
    QList<QStringList> rows{{Cli::tr("Class"), Cli::tr("Boxes"), Cli::tr("Images"),
                             Cli::tr("Small"), Cli::tr("Medium"), Cli::tr("Large"),
                             Cli::tr("Occluded")}};
    for (const ClassCounts& counts : statistics.classes) {
        QJsonObject entry{{"name", counts.name}};
        QStringList& row = rows.emplace_back(QStringList{counts.name});
        for (const auto& [key, count] : {std::pair{"boxes", counts.boxes},
                                         {"images", counts.images},
                                         {"small", counts.byScale[0]},
                                         {"medium", counts.byScale[1]},
                                         {"large", counts.byScale[2]},
                                         {"occluded", counts.occluded}}) {
            entry[key] = count;
            row.append(QString::number(count));
        }
        classes.append(entry);
    }
    if (arguments.json()) {
        QJsonObject json{{"images", project.imageCount()},
                         {"finished", statistics.finished},
                         {"boxes", statistics.boxes},
                         {"classes", classes}};
        for (const Subset subset : {Subset::Train, Subset::Val, Subset::Test})
            json[subsetName(subset)] = statistics.count(subset);
        print(json);
        return Exit::Done;
    }
    printTable(rows);
    print(Cli::tr("Images: %1 (finished %2; train %3, val %4, test %5). Boxes: %6.")
              .arg(project.imageCount())
              .arg(statistics.finished)
              .arg(statistics.count(Subset::Train))
              .arg(statistics.count(Subset::Val))
              .arg(statistics.count(Subset::Test))
              .arg(statistics.boxes));
    return Exit::Done;
}

} // namespace fvrt
