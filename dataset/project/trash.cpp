#include "dataset/project/trash.h"

#include "dataset/formats/text_file.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace fvrt {
namespace {

using Moves = std::vector<std::pair<QString, QString>>;

/// Where the files were, the image first. Each is kept under its position and its name.
QStringList placesOf(const QString& folder) {
    return QJsonDocument::fromJson(readBytes(folder + "/places.json")).toVariant().toStringList();
}

QString keptAs(const QString& folder, qsizetype position, const QString& place) {
    return folder + '/' + QString::number(position) + '-' + nameOf(place);
}

/// All of them or none. Nothing is overwritten.
void moveAll(const Moves& moves) {
    for (auto next = moves.begin(); next != moves.end(); ++next) {
        QFile file(next->first);
        if (QDir().mkpath(folderOf(next->second)) && file.rename(next->second))
            continue;
        for (auto done = moves.begin(); done != next; ++done)
            QFile::rename(done->second, done->first);
        throw Error(Trash::tr("%1 cannot be moved to %2: %3")
                        .arg(next->first, next->second, file.errorString()));
    }
}

} // namespace

Trash::Item Trash::put(Bookkeeper& books, int index) {
    const QDir root(books.root());
    const QString image = books.images().at(index);
    QStringList places{image};
    // A locked image's label files may be another image's.
    if (books.load(index).lock.isEmpty() || !books.sharesItsName(index))
        for (const QString& file : books.labelFiles(index))
            places.append(root.relativeFilePath(file));
    places.removeDuplicates();
    Item item{root.filePath(".fvrt/trash/" +
                            QDateTime::currentDateTimeUtc().toString("yyyyMMdd-hhmmsszzz-") +
                            newBoxId()),
              image};
    writeFile(item.folder + "/places.json",
              QJsonDocument(QJsonArray::fromStringList(places)).toJson());
    Moves moves;
    for (qsizetype i = 0; i < places.size(); ++i)
        moves.emplace_back(root.filePath(places[i]), keptAs(item.folder, i, places[i]));
    moveAll(moves);
    books.setDeleted(index, true);
    return item;
}

std::vector<Trash::Item> Trash::items(const QString& root) {
    std::vector<Item> items;
    for (const QFileInfo& folder :
         QDir(root + "/.fvrt/trash")
             .entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Name | QDir::Reversed)) {
        const QString image = QFileInfo::exists(folder.filePath() + "/places.json")
                                  ? placesOf(folder.filePath()).value(0)
                                  : QString();
        if (QFileInfo::exists(keptAs(folder.filePath(), 0, image)))
            items.push_back({folder.filePath(), image});
    }
    return items;
}

int Trash::restore(Bookkeeper& books, const Item& item) {
    const QStringList places = placesOf(item.folder);
    const auto index = static_cast<int>(books.images().indexOf(item.image));
    Moves moves;
    for (qsizetype i = 0; i < places.size(); ++i) {
        const QString target = QDir::cleanPath(books.root() + '/' + places[i]);
        if (i == 0 ? !target.startsWith(books.root() + '/')
                   : !books.couldBeLabelFile(item.image, target))
            throw Error(tr("%1 is not a place of this project. The files are in %2.")
                            .arg(target, item.folder));
        if (QFileInfo::exists(keptAs(item.folder, i, places[i])))
            moves.emplace_back(keptAs(item.folder, i, places[i]), target);
    }
    moveAll(moves);
    QFile::remove(item.folder + "/places.json");
    QDir().rmdir(item.folder);
    if (index >= 0)
        books.setDeleted(index, false);
    return index;
}

} // namespace fvrt
