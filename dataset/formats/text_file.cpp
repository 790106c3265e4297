#include "dataset/formats/text_file.h"

#include "dataset/error.h"

#include <QCoreApplication>
#include <QDir>
#include <QSaveFile>
#include <QTextStream>

namespace fvrt {

QByteArray readBytes(const QString& path, int mostMegabytes) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        throw Error(QCoreApplication::translate("TextFile", "cannot be opened: %1")
                        .arg(file.errorString()));
    if (file.size() > qint64{mostMegabytes} << 20)
        throw Error(QCoreApplication::translate("TextFile", "larger than the limit of %1 MB")
                        .arg(mostMegabytes));
    return file.readAll();
}

QString readText(const QString& path, int mostMegabytes) {
    return QTextStream(readBytes(path, mostMegabytes))
        .readAll()
        .replace("\r\n", "\n")
        .replace('\r', '\n');
}

void writeFile(const QString& path, const QByteArray& bytes) {
    QDir().mkpath(QFileInfo(path).absolutePath());
    QSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size() || !file.commit())
        throw Error(QCoreApplication::translate("TextFile", "%1 cannot be written: %2")
                        .arg(path, file.errorString()));
}

} // namespace fvrt
