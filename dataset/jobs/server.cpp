#include "dataset/jobs/server.h"

#include "dataset/core/files.h"
#include "dataset/core/run_folder.h"
#include "dataset/error.h"

#include <QCryptographicHash>
#include <QDir>
#include <QRegularExpression>

namespace fvrt {
namespace {

QString quoted(QString word) {
    static const QRegularExpression plain(R"(\A[A-Za-z0-9_@%+=:,./-]+\z)");
    return plain.match(word).hasMatch() ? word : '\'' + word.replace('\'', R"('\'')") + '\'';
}

/// Every project has a run-1, so the name on the server also holds a digest of the run.
QString remoteName(const QString& runFolder) {
    static const QRegularExpression unusual("[^A-Za-z0-9_-]");
    const std::string manifest =
        readFile(RunFolder(toPath(runFolder)).manifestPath(), std::uintmax_t{1} << 30);
    const QByteArray digest = QCryptographicHash::hash(
        runFolder.toUtf8() + QByteArray::fromStdString(manifest), QCryptographicHash::Sha256);
    return "fvrt-" + QFileInfo(runFolder).fileName().remove(unusual) + '-' + digest.left(4).toHex();
}

} // namespace

QList<ServerCommands::Step> ServerCommands::forRun(const QString& runFolder, const QString& server,
                                                   int gpus) {
    const QString name = remoteName(runFolder);
    const QString archive =
        QDir::cleanPath(QCoreApplication::applicationDirPath() + "/../fvrt-worker.tar.gz");
    const QString here = quoted(QFileInfo(runFolder).absoluteFilePath() + '/');
    const QString there = quoted(server + ':' + name + '/');
    const QString ssh = "ssh " + quoted(server) + ' ';
    QStringList devices;
    for (int index = 0; index < gpus; ++index)
        devices.append(QString::number(index));
    return {{tr("Install the worker, once for each server. Make its archive with “./run archive” "
                "first."),
             ssh + "tar -xz < " + quoted(archive)},
            {tr("Copy the run and start it. It goes on after you log out."),
             "rsync -au " + here + ' ' + there + '\n' + ssh + "fvrt-worker/fvrt-worker " + name +
                 " --detach --device " + devices.join(',')},
            {tr("Copy it back, at any time. This page then shows its curves and scores."),
             "rsync -au --exclude=/stop " + there + ' ' + here},
            {tr("To stop it early:"), ssh + "touch " + name + "/stop"}};
}

} // namespace fvrt
