#include "dataset/project/collections.h"

#include "dataset/project/layout.h"

#include <QDir>
#include <QRegularExpression>

namespace fvrt {
namespace {

QString keyOf(const QString& path) {
    return nameOf(path).normalized(QString::NormalizationForm_C).toCaseFolded();
}

template <typename Iterator>
qsizetype commonLength(Iterator a, Iterator aEnd, Iterator b, Iterator bEnd) {
    return std::mismatch(a, aEnd, b, bEnd).first - a;
}

/// Whether a file that is named after no image seems to be one image's labels.
bool looksLikeLabels(const QString& path) {
    static const QRegularExpression start(R"(^\W*\d+[ \t]+0?[.,]\d+\s|<annotation[ >])");
    QFile file(path);
    return file.open(QIODevice::ReadOnly) && QString::fromUtf8(file.read(200)).contains(start);
}

} // namespace

ImageNames::ImageNames(const QStringList& images) {
    for (const QString& image : images) {
        const QString key = keyOf(image);
        m_byName.insert(key, image);
        m_byStem.insert(withoutSuffix(key), image);
    }
}

QString ImageNames::find(const QString& name, const QString& file) const {
    const QString key = keyOf(name);
    QStringList candidates = m_byName.values(key);
    if (candidates.isEmpty())
        candidates = m_byStem.values(m_byStem.contains(key) ? key : withoutSuffix(key));
    if (candidates.size() < 2)
        return candidates.value(0);
    const QStringList named = name.split('/');
    const QStringList beside = file.split('/');
    // Folders that the name gives count first, then nearness, then the file's own name: val.json.
    const auto fit = [&](const QString& image) {
        const QStringList parts = image.split('/');
        return std::tuple(
            commonLength(parts.rbegin(), parts.rend(), named.rbegin(), named.rend()),
            commonLength(parts.begin(), parts.end(), beside.begin(), beside.end()),
            std::count_if(parts.begin(), parts.end() - 1,
                          [&](const QString& folder) { return beside.last().contains(folder); }),
            image == QDir::cleanPath(file + "/../" + name));
    };
    std::ranges::sort(candidates, std::greater{}, fit);
    return fit(candidates[0]) == fit(candidates[1]) ? QString() : candidates[0];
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
