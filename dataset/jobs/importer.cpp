#include "dataset/jobs/importer.h"

namespace fvrt {
namespace {

/// The class list beside a YOLO file, or in a folder a little above it.
QStringList namesNear(const QString& file, const QStringList& otherwise) {
    QString folder = file;
    for (int up = 0; up < 4; ++up) {
        folder = folderOf(folder);
        for (const QString& name : ClassFile::fileNames())
            if (QFileInfo::exists(folder + '/' + name))
                return ClassFile::read(folder + '/' + name);
    }
    return otherwise;
}

} // namespace

Importer::Importer(const QString& source, const QStringList& images) {
    const QFileInfo info(source);
    if (!info.exists())
        throw Error(tr("%1 does not exist.").arg(source));
    const QString root = info.isDir() ? info.absoluteFilePath() : info.absolutePath();
    const ImageNames names(images);
    QStringList others;
    std::map<QString, QStringList> claims;
    for (const QString& file :
         info.isDir() ? scanFolder(root).textFiles : QStringList{info.fileName()}) {
        if (ClassFile::fileNames().contains(nameOf(file)))
            continue;
        const QString image = names.find(withoutSuffix(file), file);
        if (image.isEmpty() ||
            withoutSuffix(nameOf(image))
                    .compare(withoutSuffix(nameOf(file)), Qt::CaseInsensitive) != 0)
            others.append(file);
        else
            claims[image].append(file);
    }
    others.sort();
    const Collections collections(root, others, images);
    m_problems = collections.problems();
    for (const auto& [image, files] : claims) {
        const auto fit = [&path = image](const QString& file) {
            return std::pair(-sharedFolders(path, file), formatOfFile(file));
        };
        const QString best = std::ranges::min(files, {}, fit);
        if (std::ranges::count(files, fit(best), fit) == 1)
            m_sources.insert(image, {root + '/' + best, {}, true});
        else
            m_problems.push_back({best, tr("several files are named after %1; import one folder "
                                           "at a time")
                                            .arg(image)});
    }
    for (const QString& image : images)
        if (const Collections::Entry* entry = collections.find(image);
            entry != nullptr && !m_sources.contains(image))
            m_sources.insert(image, {root + '/' + entry->file, entry->labels});
    if (m_sources.isEmpty())
        throw Error(tr("%1 has no labels for this project's images.").arg(source) +
                    (m_problems.empty()
                         ? QString()
                         : '\n' + m_problems.front().file + ": " + m_problems.front().message));
}

FileLabels Importer::labelsIn(const QString& file, const ImageInfo& image,
                              const QStringList& classes) {
    const Format format = formatOfFile(file).value_or(Format::Yolo);
    if (std::optional<FileLabels> own = readLabels(
            format, file, image, format == Format::Yolo ? namesNear(file, classes) : classes))
        return *own;
    std::vector<Collection::Image> entries = Collection::read(file).value_or(Collection()).images;
    if (entries.size() > 1)
        std::erase_if(entries, [&](const Collection::Image& entry) {
            return nameOf(entry.name) != nameOf(image.path);
        });
    if (entries.size() != 1)
        throw Error(tr("%1 has no labels for %2.").arg(file, nameOf(image.path)));
    entries.front().labels.fitTo(image);
    return entries.front().labels;
}

Importer::Result Importer::apply(Bookkeeper& books, bool replace, const QString& author) const {
    Result result{.problems = m_problems};
    std::map<int, Revision> revisions;
    std::map<int, Mark> complete;
    books.refresh();

    for (int index = 0; index < books.imageCount(); ++index) {
        const auto source = m_sources.constFind(books.images()[index]);
        if (source == m_sources.cend())
            continue;
        const ImageEntry entry = books.load(index);
        try {
            if (!entry.lock.isEmpty() || entry.damaged)
                throw Error(
                    tr("%1 has a problem of its own, and was left as it is").arg(entry.path));
            const ImageInfo image = ImageReader::info(books.root() + '/' + entry.path);
            FileLabels labels = source->unread
                                    ? labelsIn(source->file, image, books.yoloNames(index))
                                    : source->labels;
            if (!source->unread)
                labels.fitTo(image);
            for (const QString& remark : std::as_const(labels.remarks))
                result.problems.push_back({source->file, entry.path + ": " + remark});
            if (labels.damaged && labels.boxes.empty())
                continue;
            const LabelBoxes boxes =
                inheritIdentities(labels.boxes, entry.boxes, newBoxId(), labels.stated);
            const bool unlabelled = entry.status() == Status::Unlabelled;
            if (!unlabelled && sameInFile(boxes, entry.boxes, entry.size, {true, true}))
                continue;
            if (!replace && !unlabelled) {
                ++result.kept;
                continue;
            }
            revisions[index] = {.parents = entry.revision.isEmpty() ? QStringList()
                                                                    : QStringList{entry.revision},

                                .size = entry.size,
                                .change = BoxChange::between(entry.boxes, boxes),
                                .author = author};
            if (!labels.damaged)
                complete[index] = labels.verified.value_or(false) ? Mark::Verified : Mark::Finished;
            result.boxes += static_cast<int>(boxes.size());
        } catch (const Error& error) {
            result.problems.push_back({source->file, messageOf(error)});
        }
    }
    result.images = static_cast<int>(revisions.size());
    if (!revisions.empty())
        books.commit(revisions, [&] {
            for (const auto& [index, mark] : complete)
                books.append(index, "mark",
                             {{"revision", books.history(index).head()->id},
                              {"mark", Review::key(mark)},
                              {"person", author}});
        });
    return result;
}

} // namespace fvrt
