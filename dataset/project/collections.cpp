#include "dataset/project/collections.h"

#include "dataset/project/layout.h"

#include <QDir>
#include <QRegularExpression>

namespace fvrt {
namespace {

QString keyOf(const QString& path) {
    return nameOf(path).normalized(QString::NormalizationForm_C).toCaseFolded();
}

QString lastFolderOf(const QString& path) {
    return path.section('/', -2, -2) + '/';
}

/// Whether a file that is named after no image seems to be one image's labels.
bool looksLikeLabels(const QString& path) {
    static const QRegularExpression start(R"(^\W*\d+[ \t]+0?[.,]\d+\s|<annotation[ >])");
    QFile file(path);
    return file.open(QIODevice::ReadOnly) && QString::fromUtf8(file.read(200)).contains(start);
}

} // namespace

qsizetype sharedFolders(const QString& path, const QString& other) {
    const QStringList a = path.split('/');
    const QStringList b = other.split('/');
    return std::mismatch(a.rbegin() + 1, a.rend(), b.rbegin() + 1, b.rend()).first - a.rbegin() - 1;
}

ImageNames::ImageNames(const QStringList& images) {
    QStringList sorted = images;
    sorted.sort();
    for (const QString& image : std::as_const(sorted)) {
        const QString key = keyOf(image);
        for (const QString& folder : {QString(), lastFolderOf(image)}) {
            m_byName[folder + key].append(image);
            m_byStem[folder + withoutSuffix(key)].append(image);
        }
    }
}

/// The namesakes in the named folder, or else those nearest to `file`. Videos' frames have
/// thousands of namesakes, too many to compare.
QStringList ImageNames::candidates(const QString& name, const QString& file) const {
    const QString whole = keyOf(name);
    const auto& images = m_byName.contains(whole) ? m_byName : m_byStem;
    const QString key = images.contains(whole) ? whole : withoutSuffix(whole);
    if (name.contains('/') && images.contains(lastFolderOf(name) + key))
        return images[lastFolderOf(name) + key];
    QStringList all = images.value(key);
    for (qsizetype end = file.lastIndexOf('/'); end > 0; end = file.lastIndexOf('/', end - 1)) {
        const QString folder = file.left(end + 1);
        const auto first = std::ranges::lower_bound(all, folder);
        const auto last = std::partition_point(
            first, all.end(), [&](const QString& image) { return image.startsWith(folder); });
        if (first != last)
            return {first, last};
    }
    return all;
}

QString ImageNames::find(const QString& name, const QString& file) const {
    const QStringList found = candidates(name, file);
    if (found.size() < 2)
        return found.value(0);

    const QStringList beside = file.split('/');
    // Folders that the name gives count first, then nearness, then the file's own name: val.json.
    const auto fit = [&](const QString& image) {
        const QStringList parts = image.split('/');
        return std::tuple(
            sharedFolders(image, name), std::ranges::mismatch(parts, beside).in1 - parts.begin(),
            std::count_if(parts.begin(), parts.end() - 1,
                          [&](const QString& folder) { return beside.last().contains(folder); }),
            image == QDir::cleanPath(file + "/../" + name));
    };
    const QString best = std::ranges::max(found, {}, fit);
    return std::ranges::count(found, fit(best), fit) > 1 ? QString() : best;
}

Collections::Collections(const QString& root, const QStringList& files, const QStringList& images) {
    std::optional<ImageNames> names;
    QStringList orphans;
    for (const QString& file : files) {
        const QString path = QDir(root).filePath(file);
        if (looksLikeLabels(path)) {
            orphans.append(file);
            continue;
        }
        try {
            if (std::optional<Collection> collection = file.endsWith(".txt", Qt::CaseInsensitive)
                                                           ? std::nullopt
                                                           : Collection::read(path))
                take(file, std::move(*collection), names ? *names : names.emplace(images));
        } catch (const Error& error) {
            m_problems.push_back({file, messageOf(error)});
        }
    }
    m_classes.removeDuplicates();
    if (!orphans.isEmpty())
        m_problems.push_back(
            {orphans.first(),
             tr("no image has this label file's name (such files: %1)").arg(orphans.size())});
}

void Collections::take(const QString& file, Collection collection, const ImageNames& names) {
    QStringList missing;
    QStringList contested;
    for (Collection::Image& image : collection.images) {
        const QString found = names.find(image.name, file);
        if (found.isEmpty() && image.embedded)
            m_pictures.append(file);
        else if (found.isEmpty())
            missing.append(image.name);
        else if (!m_entries.contains(found))
            m_entries.insert(found, {file, std::move(image.labels)});
        else if (!sameInFile(m_entries[found].labels.boxes, image.labels.boxes, {0, 0}))
            contested.append(found);
    }
    m_classes += collection.classes;
    for (const QString& remark : std::as_const(collection.remarks))
        m_problems.push_back({file, remark});
    if (!missing.isEmpty())
        m_problems.push_back({file, tr("no one image answers to “%1” (such names: %2)")
                                        .arg(missing.first(), QString::number(missing.size()))});
    if (!contested.isEmpty())
        m_problems.push_back(
            {file, tr("its boxes for %1 differ from those in %2, which are used (such images: %3)")
                       .arg(contested.first(), m_entries[contested.first()].file,
                            QString::number(contested.size()))});
}

const Collections::Entry* Collections::find(const QString& image) const {
    const auto found = m_entries.constFind(image);
    return found == m_entries.cend() ? nullptr : &*found;
}

} // namespace fvrt
