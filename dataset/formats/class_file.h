#pragma once

#include <QCoreApplication>
#include <QMap>
#include <QStringList>

namespace fvrt {

enum class Subset { None, Train, Val, Test };
/// "train", "val", "test", or empty.
QString subsetName(Subset subset);
/// Also knows "valid" and the other usual folder names.
Subset subsetNamed(const QString& name);

/// A list of class names: one per line, or an Ultralytics data.yaml. Failures throw Error.
class ClassFile {
    Q_DECLARE_TR_FUNCTIONS(ClassFile)
public:
    static constexpr int mostClasses = 100000;

    /// The names that such a file goes by, most authoritative first.
    static const QStringList& fileNames();
    static bool isYaml(const QString& path);

    /// An id without a name is named by its number.
    static QStringList read(const QString& path);
    /// In a data.yaml, only `names` and `nc` change.
    static void write(const QString& path, const QStringList& names);

    /// The absolute paths of the folders and images that a data.yaml puts in each subset.
    static QMap<QString, Subset> readSubsets(const QString& yamlPath);
};

} // namespace fvrt
