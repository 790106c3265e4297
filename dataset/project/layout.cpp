#include "dataset/project/layout.h"

#include "dataset/error.h"

#include <QDirIterator>
#include <QRegularExpression>

namespace fvrt {
namespace {

/// The folder that holds the last `images` in `folder`'s path, or empty.
QString aboveImages(const QString& folder) {
    const qsizetype at = (folder + '/').lastIndexOf("/images/");
    return at < 0 ? QString() : folder.left(at);
}

bool isWithin(const QString& folder, const QString& top) {
    return (folder + '/').startsWith(top + '/');
}

QString yamlIn(const QString& folder) {
    for (const QString& name : ClassFile::fileNames())
        if (ClassFile::isYaml(name) && QFileInfo::exists(folder + '/' + name))
            return folder + '/' + name;
    return {};
}

bool isDataset(const QString& folder) {
    return !folder.isEmpty() &&
           (QFileInfo(folder + "/labels").isDir() || !yamlIn(folder).isEmpty());
}

} // namespace

Layout::Layout(const QString& root) : m_root(root), m_top(root) {
    if (const QString above = aboveImages(root); isDataset(above))
        m_top = above;
    // Roboflow's exports keep data.yaml above train/, valid/ and test/.
    if (subsetNamed(QFileInfo(m_top).fileName()) != Subset::None && yamlIn(m_top).isEmpty() &&
        !yamlIn(folderOf(m_top)).isEmpty())
        m_top = folderOf(m_top);
    m_dataset = m_top;
    // Label files with no class list beside them take the one in a folder just above.
    if (!QDirIterator(m_top, {"*.txt"}, QDir::Files).hasNext())
        return;
    for (const QString& folder : {m_top, folderOf(m_top), folderOf(folderOf(m_top))}) {
        if (std::ranges::any_of(ClassFile::fileNames(), [&](const QString& name) {
                return QFileInfo::exists(folder + '/' + name);
            })) {
            m_top = folder;
            return;
        }
    }
}

QString Layout::enclosingProject(const QString& folder) {
    // A project does not look into hidden folders.
    for (QString place = folder; !place.isEmpty(); place = folderOf(place)) {
        if (QFileInfo::exists(place + "/.fvrt/project.json"))
            return place;
        if (QFileInfo(place).isHidden())
            break;
    }
    return Layout(folder).m_dataset;
}

QStringList Layout::foldersFrom(const QString& folder) const {
    QStringList folders{folder};
    const QString& top = isWithin(folder, m_top) || m_save.labels.isEmpty() ? m_top : m_save.labels;
    while (folders.last() != top && isWithin(folders.last(), top))
        folders.append(folderOf(folders.last()));
    if (folders.last() != m_top)
        folders.append(m_top);
    return folders;
}

QString Layout::mirroredFolder(const QString& folder) const {
    const QString above = aboveImages(folder);
    if (!above.startsWith(m_top))
        return {};
    const bool described = std::ranges::any_of(
        foldersFrom(above), [](const QString& place) { return !yamlIn(place).isEmpty(); });
    return described || isDataset(above)
               ? above + "/labels" + folder.mid(above.size() + qstrlen("/images"))
               : QString();
}

void Layout::addSiblings(const QString& folder, LabelFolders& folders) const {
    static const QRegularExpression pictures("^(.*)/(?:jpegimages|images?|imgs?)(/.*|)$",
                                             QRegularExpression::CaseInsensitiveOption);
    const QRegularExpressionMatch found = pictures.match(folder);
    const QString above = found.captured(1);
    if (!found.hasMatch() || !(isWithin(above, m_top) || above == folderOf(m_root)))
        return;
    for (const QString& name : QDir(above).entryList(
             {"label", "labels", "annotation", "annotations", "ann", "anns", "xml", "xmls"},
             QDir::Dirs)) {
        const QString mirror = above + '/' + name + found.captured(2);
        if (!folders.own.contains(mirror))
            folders.own.append(mirror);
        if (found.capturedLength(2) > 0)
            folders.flat.append(above + '/' + name);
        const bool forLabels = name.startsWith("label", Qt::CaseInsensitive);
        if (forLabels && folders.forYolo == folder)
            folders.forYolo = mirror;
        if (!forLabels || folders.forOthers == folder)
            folders.forOthers = mirror;
    }
}

void Layout::setSaveFolder(const SaveFolder& folder) {
    m_save = folder;
    m_labelFolders.clear();
}

const Layout::LabelFolders& Layout::labelFolders(const QString& imageFolder) const {
    const auto [entry, isNew] = m_labelFolders.try_emplace(imageFolder);
    LabelFolders& folders = entry->second;
    if (!isNew)
        return folders;
    const bool saved = !m_save.labels.isEmpty() && isWithin(imageFolder, m_save.images);
    const QString mirror =
        saved ? m_save.labels + imageFolder.mid(m_save.images.size()) : mirroredFolder(imageFolder);
    const QString home = mirror.isEmpty() ? imageFolder : mirror;
    folders = {{home}, {}, home, home};
    if (saved && home != m_save.labels)
        folders.flat.append(m_save.labels);
    if (!saved && home != imageFolder)
        folders.own.append(imageFolder);
    if (!saved)
        addSiblings(imageFolder, folders);
    return folders;
}

const QMap<QString, Subset>& Layout::subsetsIn(const QString& folder) const {
    if (!m_subsets.contains(folder)) {
        QMap<QString, Subset>& subsets = m_subsets[folder];
        try {
            if (const QString yaml = yamlIn(folder); !yaml.isEmpty())
                subsets = ClassFile::readSubsets(yaml);
        } catch (const Error&) {
            // The same file is a class list, and is reported as one.
        }
    }
    return m_subsets[folder];
}

Subset Layout::declaredSubset(const QString& image) const {
    const QStringList places = foldersFrom(image);
    for (const QString& folder : places.mid(1))
        for (const QString& place : places)
            if (const Subset subset = subsetsIn(folder).value(place); subset != Subset::None)
                return subset;
    for (const QString& folder : places.mid(1, places.size() - 2))
        if (const Subset subset = subsetNamed(QFileInfo(folder).fileName()); subset != Subset::None)
            return subset;
    return Subset::None;
}

} // namespace fvrt
