#include "tests/support/sandbox.h"

#include "dataset/demo/scene.h"
#include "dataset/formats/text_file.h"
#include "dataset/formats/yolo.h"

#include <QDirIterator>
#include <QJsonDocument>
#include <QProcess>

namespace fvrt::test {
namespace {

QMap<QString, QByteArray> filesIn(const QString& folder) {
    QMap<QString, QByteArray> files;
    QDirIterator entries(folder, QDir::Files | QDir::Hidden, QDirIterator::Subdirectories);
    while (entries.hasNext())
        if (QFile file(entries.next()); file.open(QIODevice::ReadOnly))
            files.insert(QDir(folder).relativeFilePath(file.fileName()), file.readAll());
    return files;
}

} // namespace

Sandbox::Sandbox() : m_root(QDir(m_folder.path()).canonicalPath()) {
    if (!m_folder.isValid())
        throw Error(m_folder.errorString());
    static const QTemporaryDir home;
    for (const char* name : {"XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"})
        qputenv(name, home.filePath(name).toUtf8());
}

QString Sandbox::path(const QString& name) const {
    return QDir::cleanPath(m_root + '/' + name);
}

void Sandbox::write(const QString& name, const QByteArray& bytes) const {
    writeFile(path(name), bytes);
}

QByteArray Sandbox::read(const QString& name) const {
    QFile file(path(name));
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray("<missing>");
}

void Sandbox::addImage(const QString& name, QSize size) const {
    QImage image(size, QImage::Format_RGB32);
    image.fill(Qt::darkGreen);
    QDir().mkpath(folderOf(path(name)));
    image.save(path(name));
}

void Sandbox::addScenes(int count, int unlabelled) const {
    ClassFile::write(path("classes.txt"), demoClasses());
    for (int number = 1; number <= count; ++number) {
        const Scene scene = makeScene(static_cast<quint32>(number));
        scene.image.save(path(QString("scene-%1.jpg").arg(number)));
        if (number <= count - unlabelled)
            write(QString("scene-%1.txt").arg(number),
                  YoloFile().rewritten(scene.boxes, demoClasses(), scene.image.size()));
    }
}

void Sandbox::copyFrom(const QString& folder) const {
    const QMap<QString, QByteArray> files = filesIn(folder);
    for (auto file = files.begin(); file != files.end(); ++file)
        write(file.key(), file.value());
}

QMap<QString, QByteArray> Sandbox::snapshot() const {
    return filesIn(path());
}

QString fixture(const QString& name) {
    return FVRT_SOURCE_DIR "/tests/" + name;
}

QString referenceData(const QString& name) {
    const QDir data(qEnvironmentVariable("FVRT_TEST_DATA", FVRT_SOURCE_DIR "/../shared/data"));
    return QFileInfo(data.filePath(name)).canonicalFilePath();
}

QString addBox(Project& project, int index, const QString& label, const Box& box,
               const QString& author, bool occluded) {
    QString id = newBoxId();
    project.edit(index, {{}, {{mostBoxes, {id, label, box, occluded}}}}, author);
    return id;
}

QJsonObject Outcome::json() const {
    return QJsonDocument::fromJson(out.toUtf8()).object();
}

Outcome runFvrt(const QStringList& arguments) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(QCoreApplication::applicationDirPath() + "/fvrt", arguments);
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            QString::fromUtf8(process.readAllStandardOutput()),
            QString::fromUtf8(process.readAllStandardError())};
}

void simulateGpus(bool simulated) {
    static const QByteArray before = qgetenv("LD_LIBRARY_PATH");
    const QByteArray folder =
        QFile::encodeName(QCoreApplication::applicationDirPath() + "/../simulated_gpu");
    qputenv("LD_LIBRARY_PATH", !simulated         ? before
                               : before.isEmpty() ? folder
                                                  : folder + ':' + before);
}

QList<int> workersOf(const QString& runFolder) {
    QList<int> found;
    for (const QString& process : QDir("/proc").entryList({"[0-9]*"}))
        if (QFile words("/proc/" + process + "/cmdline");
            words.open(QIODevice::ReadOnly) && words.readAll().endsWith(runFolder.toUtf8() + '\0'))
            found.append(process.toInt());
    std::sort(found.begin(), found.end());
    return found;
}

QString failureOf(const std::function<void()>& work) {
    try {
        work();
        return {};
    } catch (const std::exception& error) {
        return messageOf(error);
    }
}

} // namespace fvrt::test
