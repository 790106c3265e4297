#include "app/cli/commands.h"

#include "dataset/project/statistics.h"

#include <QJsonArray>

namespace fvrt {
namespace {

QJsonObject describe(const ImageEntry& image) {
    QJsonArray verdicts;
    for (const Verdict& verdict : image.review.verdicts())
        verdicts.append(verdict.fields());
    return {{"status", Review::key(image.status())},
            {"round", image.review.round()},
            {"revision", image.revision},
            {"verdicts", verdicts}};
}

Exit printStatus(Project& project, bool json) {
    const Statistics statistics(project);
    const QString database = project.store().databasePath();
    QJsonObject counts;
    QList<QStringList> rows;
    for (int i = 0; i < statusCount; ++i) {
        const auto status = static_cast<Status>(i);
        counts[Review::key(status)] = statistics.count(status);
        rows.append({Review::title(status), QString::number(statistics.count(status))});
    }
    QJsonObject people;
    for (const Person& person : project.people()) {
        people[person.name] = Review::key(person.role);
        rows.append({person.name, Review::title(person.role)});
    }
    if (json) {
        QVariantMap images;
        for (const ImageEntry& image : project.images())
            images.insert(image.path, describe(image));
        print({{"database", database.isEmpty() ? QJsonValue() : database},
               {"counts", counts},
               {"people", people},
               {"images", QJsonObject::fromVariantMap(images)}});
    } else {
        printTable(rows);
        print(Cli::tr("Database: %1")
                  .arg(database.isEmpty() ? Cli::tr("none until the project's first change")
                                          : database));
    }
    return Exit::Done;
}

/// Without names, submitting takes only the work that is ready.
bool isDue(const ImageEntry& image, VerdictKind kind, const Person& person) {
    if (!image.lock.isEmpty() || image.damaged || !image.review.objection(kind, person).isEmpty())
        return false;
    if (kind != VerdictKind::Submit)
        return image.status() != Status::Approved;
    return image.status() == Status::Labelled ||
           (image.status() == Status::Returned &&
            image.review.verdicts().back().revision != image.revision);
}

std::vector<int> chooseImages(const Project& project, const QStringList& names, VerdictKind kind,
                              const Person& person) {
    std::vector<int> chosen;
    for (const QString& name : names) {
        const QFileInfo file(name);
        int index = project.indexOf(QDir::cleanPath(name));
        if (index < 0)
            index = project.indexOf(QDir(project.root()).relativeFilePath(file.absoluteFilePath()));
        if (index < 0)
            throw Error(Cli::tr("%1 is not an image of this project.").arg(name));
        chosen.push_back(index);
    }
    QStringList objections;
    for (int index = 0; index < project.imageCount() && names.isEmpty(); ++index) {
        if (isDue(project.image(index), kind, person))
            chosen.push_back(index);
        else
            objections.append(project.image(index).review.objection(kind, person));
    }
    objections.removeDuplicates();
    if (chosen.empty())
        throw Error(
            (Cli::tr("No image is due for that.") + ' ' + objections.join(' ')).simplified());
    return chosen;
}

Exit giveVerdicts(Project& project, VerdictKind kind, const Arguments& arguments) {
    const Person person = project.person(arguments.text("as"));
    QJsonArray done;
    project.together([&] {
        for (const int index : chooseImages(project, arguments.words().mid(2), kind, person)) {
            try {
                project.giveVerdict(index, kind, person.name, arguments.text("comment"));
            } catch (const Error& error) {
                throw Error(project.image(index).path + ": " + messageOf(error));
            }
            done.append(project.image(index).path);
        }
    });
    if (arguments.json())
        print({{"verdict", Review::key(kind)}, {"person", person.name}, {"images", done}});
    else
        print(Cli::tr("%1 by %2: %3")
                  .arg(Review::title(kind), person.name, QString::number(done.size())));
    return Exit::Done;
}

Exit setRole(Project& project, const Arguments& arguments) {
    const QString role = arguments.required("role");
    if (role != Review::key(Role::Annotator) && role != Review::key(Role::Senior))
        throw UsageError(Cli::tr("--role takes annotator or senior."));
    project.setPerson(
        {arguments.text("as"), role == Review::key(Role::Senior) ? Role::Senior : Role::Annotator});
    if (arguments.json())
        print({{"person", arguments.text("as")}, {"role", role}});
    return Exit::Done;
}

} // namespace

Exit runReview(Arguments& arguments) {
    arguments.option("as", "NAME", Cli::tr("Who is acting. A new name joins as an annotator."));
    arguments.option("comment", "TEXT", Cli::tr("Kept with the verdict; needed to return."));
    arguments.option("role", "annotator|senior", Cli::tr("The role that join gives."));
    arguments.parse(2, std::numeric_limits<int>::max());
    const QString verb = arguments.words().first();
    const QMap<QString, VerdictKind> verdicts{{"submit", VerdictKind::Submit},
                                              {"accept", VerdictKind::Accept},
                                              {"return", VerdictKind::Return},
                                              {"approve", VerdictKind::Approve}};
    if (verb != "status" && verb != "join" && !verdicts.contains(verb))
        throw UsageError(Cli::tr("review takes status, join, submit, accept, return or approve."));
    if (verb != "status")
        arguments.required("as");
    if (verb == "return")
        arguments.required("comment");

    Project project(arguments.words()[1]);
    if (verb == "join")
        return setRole(project, arguments);
    project.indexAll();
    return verb == "status" ? printStatus(project, arguments.json())
                            : giveVerdicts(project, verdicts[verb], arguments);
}

} // namespace fvrt
