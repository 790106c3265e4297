#include "dataset/project/label_places.h"

#include <QDir>

#include <numeric>

namespace fvrt {
namespace {

/// As the file systems of Windows and macOS compare names.
QString folded(const QString& path) {
    return path.normalized(QString::NormalizationForm_C).toCaseFolded();
}

QStringView parentOf(QStringView relativePath) {
    return relativePath.left(relativePath.lastIndexOf('/') + 1);
}

QStringView stemOf(QStringView path) {
    const QStringView name = path.sliced(parentOf(path).size());
    return name.left(name.lastIndexOf('.'));
}

} // namespace

void LabelPlaces::LabelFolder::add(const QString& file) {
    const auto format = static_cast<size_t>(formatOfFile(file).value_or(Format::Yolo));
    if (counts[format]++ == 0)
        examples[format] = file;
}

LabelPlaces::LabelPlaces(QString root, const Layout& layout, const FolderScan& scan)
    : m_root(std::move(root)), m_layout(layout), m_images(scan.images) {
    m_names.reserve(scan.images.size());
    for (const QString& image : std::as_const(m_images)) {
        ++m_names[stemOf(image)];
        m_imageFolders.insert(parentOf(image).toString());
    }
    for (const QString& image : std::as_const(m_images)) {
        if (m_names.size() < m_images.size() && m_names.value(stemOf(image)) > 1) {
            m_sharing[withoutSuffix(image)].append(image);
            m_namesakes[stemOf(image)].append(parentOf(image));
        }
    }
    m_sharing.removeIf([](const auto& entry) { return entry.value().size() < 2; });

    QStringList odd;
    for (const QString& file : scan.textFiles) {
        if (file.back().isLower() && m_names.contains(stemOf(file)))
            m_labelFolders[parentOf(file).toString()].add(file);
        else if (!ClassFile::fileNames().contains(nameOf(file)))
            odd.append(file);
    }
    if (!odd.isEmpty())
        adoptOddNames(odd, scan.images);
}

/// Such as IMG_1.TXT, img_1.txt or IMG_1.jpg.txt for IMG_1.jpg.
void LabelPlaces::adoptOddNames(const QStringList& files, const QStringList& images) {
    QSet<QString> unmatched;
    for (const QString& file : files)
        unmatched.insert(folded(withoutSuffix(nameOf(file))));
    QHash<QString, QString> meant;
    for (const QString& image : images) {
        const QString name = folded(nameOf(image));
        for (const QString& spelling : {name, withoutSuffix(name)})
            if (unmatched.contains(spelling))
                meant.insert(spelling, withoutSuffix(name));
    }
    for (const QString& file : files) {
        const QString stem = meant.value(folded(withoutSuffix(nameOf(file))));
        if (stem.isEmpty()) {
            m_strays.append(file);
            continue;
        }
        m_oddlyNamed.insert(folded(m_root + '/' + parentOf(file).toString() + stem +
                                   file.mid(file.lastIndexOf('.'))),
                            m_root + '/' + file);
        m_labelFolders[parentOf(file).toString()].add(file);
    }
    sortNaturally(m_strays);
}

QStringList LabelPlaces::stems(const QString& image) const {
    const QString name = withoutSuffix(nameOf(image));
    const Layout::LabelFolders& folders = m_layout.labelFolders(folderOf(m_root + '/' + image));
    QStringList paths = m_names.value(name) > 1 ? folders.own : folders.own + folders.flat;
    for (QString& path : paths)
        path += '/' + name;
    return paths;
}

QStringList LabelPlaces::existing(const QString& image) const {
    const QStringList places = stems(image);
    QStringList files;
    for (const Format format : formats) {
        for (const QString& stem : places) {
            const QString path = stem + formatSuffix(format);
            if (QFileInfo::exists(path))
                files.append(path);
            else if (const QString odd =
                         m_oddlyNamed.isEmpty() ? QString() : m_oddlyNamed.value(folded(path));
                     !odd.isEmpty() && QFileInfo::exists(odd))
                files.append(odd);
        }
    }
    return files;
}

QString LabelPlaces::contested(const QString& image) const {
    const auto foldersOf = [&](QStringView parent) -> const Layout::LabelFolders& {
        return m_layout.labelFolders(folderOf(m_root + '/' + parent.toString()));
    };
    const QList<QStringView> namesakes = m_namesakes.value(stemOf(image));
    for (const QString& folder :
         namesakes.isEmpty() ? QStringList() : foldersOf(parentOf(image)).flat) {
        const auto owns = [&](QStringView other) { return foldersOf(other).own.contains(folder); };
        for (const Format format : formats)
            if (QString path = folder + '/' + stemOf(image).toString() + formatSuffix(format);
                QFileInfo::exists(path) && std::ranges::none_of(namesakes, owns))
                return path;
    }
    return {};
}

QString LabelPlaces::home(const QString& image, Format format) const {
    const Layout::LabelFolders& folders = m_layout.labelFolders(folderOf(m_root + '/' + image));
    return (format == Format::Yolo ? folders.forYolo : folders.forOthers) + '/' +
           withoutSuffix(nameOf(image)) + formatSuffix(format);
}

bool LabelPlaces::isPlaceFor(const QString& image, const QString& path) const {
    const Layout::LabelFolders& folders = m_layout.labelFolders(folderOf(m_root + '/' + image));
    return formatOfFile(path) &&
           (path.startsWith(m_root + '/') || (folders.own + folders.flat).contains(folderOf(path)));
}

Format LabelPlaces::prevailingFormat() const {
    LabelFolder all;
    for (const LabelFolder& folder : m_labelFolders) {
        for (size_t format = 0; format < formats.size(); ++format) {
            if (folder.counts[format] > 0)
                all.examples[format] = m_root + '/' + folder.examples[format];
            all.counts[format] += folder.counts[format];
        }
    }
    // A save folder may lie outside the project.
    for (const QString& folder :
         m_layout
             .labelFolders(m_layout.saveFolder().images.isEmpty() ? m_root
                                                                  : m_layout.saveFolder().images)
             .own)
        if (!(folder + '/').startsWith(m_root + '/'))
            for (const QString& name : QDir(folder).entryList(QDir::Files, QDir::Unsorted))
                if (formatOfFile(name) && m_names.contains(stemOf(name)))
                    all.add(folder + '/' + name);
    auto best = static_cast<size_t>(Format::Yolo);
    for (size_t format = 0; format < formats.size(); ++format) {
        QFile sample(all.examples[format]);
        // labelme's files are objects.
        if (all.counts[format] > all.counts[best] && sample.open(QIODevice::ReadOnly) &&
            !sample.read(64).trimmed().startsWith('{'))
            best = format;
    }
    return formats[best];
}

std::vector<Problem> LabelPlaces::problems() const {
    QSet<QString> searched;
    for (const QString& folder : m_imageFolders) {
        const Layout::LabelFolders& folders =
            m_layout.labelFolders(folderOf(m_root + '/' + folder));
        for (const QString& place : folders.own + folders.flat)
            searched.insert(place + '/');
    }
    std::vector<Problem> problems;
    for (const auto& [folder, files] : m_labelFolders.asKeyValueRange())
        if (!searched.contains(m_root + '/' + folder) && m_layout.saveFolder().labels.isEmpty())
            problems.push_back({std::ranges::max(files.examples),
                                tr("label files in this folder are not read (%1); put "
                                   "them beside their images, or make it the save folder")
                                    .arg(std::reduce(files.counts.begin(), files.counts.end()))});
    return problems;
}

} // namespace fvrt
