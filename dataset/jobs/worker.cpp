#include "dataset/jobs/worker.h"

#include "dataset/error.h"
#include "dataset/formats/text_file.h"

#include <QLocale>
#include <QProcess>
#include <QStandardPaths>

#include <mutex>

namespace fvrt {
namespace {

std::mutex devicesMutex;
std::optional<DeviceList> lastDevices;

bool hasItsGpus(const RunFolder& run) {
    const std::vector<int> named = namedGpus(run.readManifest().options.device);
    return named.empty() || std::ranges::max(named) < std::ssize(Worker::knownDevices().gpus);
}

/// A process that has ended but that nobody has waited for no longer has an executable.
bool isAlive(qint64 process) {
    std::error_code gone;
    return !std::filesystem::read_symlink("/proc/" + std::to_string(process) + "/exe", gone)
                .empty();
}

QString durationText(double seconds) {
    const qint64 whole = qRound64(seconds);
    if (whole < 60)
        return Worker::tr("%1 s").arg(whole);
    if (whole < 3600)
        return Worker::tr("%1 min %2 s").arg(whole / 60).arg(whole % 60);
    return Worker::tr("%1 h %2 min").arg(whole / 3600).arg(whole / 60 % 60);
}

} // namespace

QString Worker::program() {
    const QString name = "fvrt-worker";
    QString path = QStandardPaths::findExecutable(name, {QCoreApplication::applicationDirPath()});
    if (path.isEmpty())
        path = QStandardPaths::findExecutable(name);
    if (path.isEmpty())
        throw Error(tr("Training and prediction need fvrt-worker, which is neither beside this "
                       "program nor on the PATH."));
    return path;
}

QByteArray Worker::ask(const QStringList& arguments) {
    QProcess worker;
    worker.start(program(), arguments);
    if (!worker.waitForFinished(-1) || worker.exitStatus() != QProcess::NormalExit ||
        worker.exitCode() != 0) {
        const QString said = QString::fromLocal8Bit(worker.readAllStandardError()).trimmed();
        throw Error(tr("The worker failed: %1").arg(said.isEmpty() ? worker.errorString() : said));
    }
    return worker.readAllStandardOutput();
}

DeviceList Worker::devices() {
    DeviceList found;
    try {
        found = parseDevices(ask({"--devices"}).toStdString());
    } catch (const std::exception& error) {
        found.fault = error.what();
    }
    const std::lock_guard lock(devicesMutex);
    return *(lastDevices = found);
}

DeviceList Worker::knownDevices() {
    if (const std::lock_guard lock(devicesMutex); lastDevices)
        return *lastDevices;
    return devices();
}

QString Worker::describe(const GpuInfo& gpu) {
    const auto size = [](qint64 bytes) { return QLocale().formattedDataSize(bytes, 1); };
    const QString name = QString::fromStdString(gpu.name);
    return gpu.supported()
               ? tr("%1, %2 free of %3").arg(name, size(gpu.freeBytes), size(gpu.totalBytes))
               : tr("%1, too old to use").arg(name);
}

Worker::Worker(const QString& runFolder) : m_log(RunFolder(toPath(runFolder))) {
    m_log.refresh();
}

void Worker::start(const QString& device, const QStringList& after) {
    refresh();
    if (state() == RunState::Running)
        throw Error(tr("This run is already being trained."));
    const RunFolder& run = m_log.folder();
    std::filesystem::remove(run.stopPath());
    QProcess process;
    process.setProgram(program());
    QStringList arguments{fromPath(std::filesystem::absolute(run.root()))};
    if (!device.isEmpty() || !hasItsGpus(run))
        arguments = QStringList{"--device", device.isEmpty() ? "auto" : device} + arguments;
    for (const QString& earlier : after)
        arguments.prepend("--after=" + earlier);
    process.setArguments(arguments);
    process.setStandardInputFile(QProcess::nullDevice());
    process.setStandardOutputFile(QProcess::nullDevice());
    process.setStandardErrorFile(fromPath(run.logPath()));
    if (!process.startDetached(&m_launched))
        throw Error(tr("The worker could not be started: %1").arg(process.errorString()));
    m_neverStarted = false;
}

void Worker::stop() {
    writeFile(fromPath(m_log.folder().stopPath()), {});
}

bool Worker::stopping() const {
    return state() == RunState::Running && std::filesystem::exists(m_log.folder().stopPath());
}

bool Worker::refresh() {
    const bool ended = m_launched != 0 && !isAlive(m_launched);
    const bool changed = m_log.refresh();
    if (m_launched != 0 && (changed || ended)) {
        m_neverStarted = !changed;
        m_launched = 0;
    }
    return changed || ended;
}

RunState Worker::state() const {
    return m_launched != 0 ? RunState::Running : m_neverStarted ? RunState::Died : m_log.state();
}

bool Worker::elsewhere() const {
    const std::string& host = m_log.started().host;
    return state() == RunState::Died && !m_neverStarted && !host.empty() && host != hostName();
}

QString Worker::reason() const {
    if (elsewhere())
        return tr("This copy was made before the run had ended on %1. Copy it back again, or "
                  "resume it here.")
            .arg(QString::fromStdString(m_log.started().host));
    if (state() == RunState::Failed)
        return QString::fromStdString(m_log.failure());
    if (state() != RunState::Died)
        return {};
    QFile log(fromPath(m_log.folder().logPath()));
    if (log.open(QIODevice::ReadOnly) && log.seek(std::max<qint64>(0, log.size() - 400)))
        if (const QString said = QString::fromLocal8Bit(log.readAll()).trimmed(); !said.isEmpty())
            return tr("The worker ended abruptly, saying: %1").arg(said);
    return tr("The worker was killed, or the machine was switched off. If nobody did that, it "
              "probably ran out of memory: use a smaller batch or image size.");
}

QString Worker::summary() const {
    const QStringList titles{tr("Prepared"), tr("Training"), tr("Stopped"),
                             tr("Finished"), tr("Failed"),   tr("Died")};
    if (state() == RunState::Running && !stopping() &&
        m_log.latest().kind == RunEvent::Kind::Queued)
        return tr("Queued");
    QStringList parts{stopping()    ? tr("Stopping")
                      : elsewhere() ? tr("Elsewhere")
                                    : titles[static_cast<int>(state())]};
    const RunEvent& latest = m_log.latest();
    if (state() == RunState::Finished)
        parts.append(durationText(latest.seconds));
    else if (latest.step > 0)
        parts.append(tr("%1%").arg(static_cast<int>(latest.progress * 100)));
    if (latest.step > 0 && state() == RunState::Running)
        parts.append(tr("%1 left").arg(durationText(m_log.secondsLeft())));
    if (!m_log.scores().empty())
        parts.append(tr("mAP50 %L1").arg(m_log.scores().back().map50, 0, 'f', 3));
    return parts.join(" · ");
}

} // namespace fvrt
