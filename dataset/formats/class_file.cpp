#include "dataset/formats/class_file.h"

#include "dataset/error.h"
#include "dataset/formats/text_file.h"

#include <QDir>
#include <QRegularExpression>
#include <yaml-cpp/yaml.h>

namespace fvrt {
namespace {

QString textOf(const YAML::Node& node) {
    return node && node.IsScalar() ? QString::fromStdString(node.Scalar()).trimmed() : QString();
}

template <typename Reader>
auto readYaml(const QString& text, const Reader& reader) {
    try {
        const YAML::Node root = YAML::Load(text.toStdString());
        if (!root.IsMap() && !root.IsNull())
            throw Error(ClassFile::tr("not a dataset description"));
        return reader(root);
    } catch (const YAML::Exception& error) {
        throw Error(ClassFile::tr("line %1: not valid YAML (%2)")
                        .arg(error.mark.line + 1)
                        .arg(QString::fromStdString(error.msg)));
    }
}

QStringList yamlNames(const YAML::Node& root) {
    const YAML::Node names = root["names"];
    QStringList result;
    if (!names)
        return result;
    for (const auto& entry : names) {
        const int id = names.IsMap() ? entry.first.as<int>() : static_cast<int>(result.size());
        if (id < 0 || id >= ClassFile::mostClasses)
            throw Error(ClassFile::tr("%1 is not a class id").arg(id));
        result.resize(std::max<qsizetype>(result.size(), id + 1));
        result[id] = textOf(names.IsMap() ? entry.second : static_cast<const YAML::Node&>(entry));
    }
    return result;
}

/// Replaces the lines of `names` and `nc`, so that comments and other keys stay as they are.
QString withYamlNames(QString text, const QStringList& names) {
    YAML::Emitter out;
    out << YAML::BeginMap << "names" << YAML::BeginMap;
    for (int id = 0; id < names.size(); ++id)
        out << id << YAML::DoubleQuoted << names[id].toStdString();
    out << YAML::EndMap << YAML::EndMap;

    const auto option = QRegularExpression::MultilineOption;
    // The key's line, then all up to the last line that is indented, a list item or a bracket.
    static const QRegularExpression block(R"(^names *:.*(?:(?:\n(?:#.*)?)*\n[ \t\-\]}].*)*)",
                                          option);
    static const QRegularExpression count(R"(^nc *: *\d+)", option);
    if (const QRegularExpressionMatch found = block.match(text); found.hasMatch())
        text.replace(found.capturedStart(), found.capturedLength(), QString::fromUtf8(out.c_str()));
    else
        text += '\n' + QString::fromUtf8(out.c_str()) + '\n';
    text.replace(count, QString("nc: %1").arg(names.size()));
    if (readYaml(text, yamlNames) != names)
        throw Error(ClassFile::tr("its layout is unusual; add the class to it by hand"));
    return text;
}

/// Tries the entry as written, then without the "../" that Roboflow puts before it.
QString locateEntry(const QDir& folder, const QString& base, QString entry) {
    entry.replace('\\', '/');
    for (const QString& path : {QDir(folder.filePath(base)).filePath(entry), folder.filePath(entry),
                                folder.filePath(entry.startsWith("../") ? entry.mid(3) : entry)}) {
        QString clean = QDir::cleanPath(path);
        if (clean.startsWith(folder.path()) && QFileInfo::exists(clean))
            return clean;
    }
    return {};
}

QStringList listedImages(const QString& list) {
    QStringList paths;
    for (const QString& line : readText(list).split('\n', Qt::SkipEmptyParts))
        paths.append(
            QDir::cleanPath(QFileInfo(list).dir().filePath(line.trimmed().replace('\\', '/'))));
    return paths;
}

} // namespace

QString subsetName(Subset subset) {
    return QStringList{"", "train", "val", "test"}[static_cast<int>(subset)];
}

Subset subsetNamed(const QString& name) {
    static const QMap<QString, Subset> names{
        {"train", Subset::Train}, {"training", Subset::Train}, {"val", Subset::Val},
        {"valid", Subset::Val},   {"validation", Subset::Val}, {"test", Subset::Test}};
    return names.value(name.toLower(), Subset::None);
}

const QStringList& ClassFile::fileNames() {
    static const QStringList names{"data.yaml",   "data.yml",        "dataset.yaml",
                                   "classes.txt", "_darknet.labels", "obj.names"};
    return names;
}

bool ClassFile::isYaml(const QString& path) {
    return path.endsWith(".yaml") || path.endsWith(".yml");
}

QStringList ClassFile::read(const QString& path) {
    const QString text = readText(path);
    if (text.contains(QChar::ReplacementCharacter) || text.contains(QChar::Null))
        throw Error(tr("not UTF-8 text; save it again as UTF-8"));
    QStringList names;
    if (isYaml(path))
        names = readYaml(text, yamlNames);
    else if (text.count('\n') <= mostClasses)
        names = text.split('\n');
    else
        throw Error(tr("more classes than the limit of %1").arg(mostClasses));
    while (!names.isEmpty() && names.last().trimmed().isEmpty())
        names.removeLast();
    for (int id = 0; id < names.size(); ++id)
        names[id] = names[id].trimmed().isEmpty() ? QString::number(id) : names[id].trimmed();
    return names;
}

void ClassFile::write(const QString& path, const QStringList& names) {
    const QString text = !isYaml(path)
                             ? names.join('\n') + '\n'
                             : withYamlNames(QFileInfo::exists(path) ? readText(path) : "", names);
    writeFile(path, text.toUtf8());
}

QMap<QString, Subset> ClassFile::readSubsets(const QString& yamlPath) {
    return readYaml(readText(yamlPath), [&](const YAML::Node& root) {
        QMap<QString, Subset> subsets;
        // Train comes last: an image that was trained on is never a fair test.
        for (const Subset subset : {Subset::Test, Subset::Val, Subset::Train}) {
            const YAML::Node node = root[subsetName(subset).toStdString()];
            QStringList entries{textOf(node)};
            if (node && node.IsSequence())
                for (const YAML::Node& entry : node)
                    entries.append(textOf(entry));
            entries.removeAll(QString());
            for (const QString& entry : std::as_const(entries)) {
                const QString path =
                    locateEntry(QFileInfo(yamlPath).dir(), textOf(root["path"]), entry);
                for (const QString& member :
                     path.endsWith(".txt") ? listedImages(path) : QStringList{path})
                    subsets.insert(member, subset);
            }
        }
        subsets.remove(QString());
        return subsets;
    });
}

} // namespace fvrt
