#include "dataset/project/layout.h"

#include "dataset/error.h"

#include <QDirIterator>

namespace fvrt {
namespace {

/// The folder that holds the last `images` in `folder`'s path, or empty.
QString aboveImages(const QString& folder) {
    const qsizetype at = (folder + '/').lastIndexOf("/images/");
    return at < 0 ? QString() : folder.left(at);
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

Layout::Layout(const QString& root) : m_top(root) {
    if (const QString above = aboveImages(root); isDataset(above))
        m_top = above;
    // Roboflow's exports keep data.yaml above train/, valid/ and test/.
    if (subsetNamed(QFileInfo(m_top).fileName()) != Subset::None && yamlIn(m_top).isEmpty() &&
        !yamlIn(folderOf(m_top)).isEmpty())
        m_top = folderOf(m_top);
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
    return Layout(folder).m_top;
}

QStringList Layout::foldersFrom(const QString& folder) const {
    QStringList folders{folder};
    while (folders.last().size() > m_top.size())
        folders.append(folderOf(folders.last()));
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

QString Layout::labelFile(const QString& image) const {
    const QString folder = folderOf(image);
    auto mirror = m_mirrors.constFind(folder);
    if (mirror == m_mirrors.cend())
        mirror = m_mirrors.insert(folder, mirroredFolder(folder));
    QString beside = withoutSuffix(image) + ".txt";
    if (mirror->isEmpty())
        return beside;
    const QString mirrored = *mirror + beside.mid(folder.size());
    return !QFileInfo::exists(mirrored) && QFileInfo::exists(beside) ? beside : mirrored;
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
