#include "dataset/formats/text_file.h"

#include "dataset/error.h"

#include <QCoreApplication>
#include <QDir>
#include <QSaveFile>
#include <QTextStream>

namespace fvrt {

QString readText(const QString& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        throw Error(QCoreApplication::translate("TextFile", "cannot be opened: %1")
                        .arg(file.errorString()));
    if (file.size() > qint64{largestTextMegabytes} << 20)
        throw Error(QCoreApplication::translate("TextFile", "larger than the limit of %1 MB")
                        .arg(largestTextMegabytes));
    return QTextStream(&file).readAll().replace("\r\n", "\n").replace('\r', '\n');
}

void writeFile(const QString& path, const QByteArray& bytes) {
    QDir().mkpath(QFileInfo(path).absolutePath());
    QSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size() || !file.commit())
        throw Error(QCoreApplication::translate("TextFile", "%1 cannot be written: %2")
                        .arg(path, file.errorString()));
}

} // namespace fvrt
