#include "ui/train/duration_label.h"

#include "dataset/jobs/runs.h"
#include "dataset/jobs/worker.h"
#include "ui/common/widgets.h"

#include <QJsonDocument>
#include <QtConcurrentRun>

namespace fvrt {
namespace {

/// Loading, scoring and saving come on top of the updates.
constexpr double overhead = 1.1;

QString roughly(double seconds) {
    if (seconds < 90)
        return DurationLabel::tr("It will take about a minute.");
    if (seconds < 5400)
        return DurationLabel::tr("It will take about %L1 minutes.").arg(qRound(seconds / 60));
    if (seconds < 2 * 86400)
        return DurationLabel::tr("It will take about %L1 hours.").arg(qRound(seconds / 3600));
    return DurationLabel::tr("It will take about %L1 days.").arg(qRound64(seconds / 86400));
}

} // namespace

DurationLabel::DurationLabel() {
    styled(this, "muted")->setWordWrap(true);
    m_pause.setSingleShot(true);
    m_pause.setInterval(600);
    connect(&m_pause, &QTimer::timeout, this, &DurationLabel::measure);
    connect(&m_timing, &QFutureWatcherBase::finished, this, [this] {
        m_paces[m_measured] = m_timing.result();
        present();
        measure();
    });
}

void DurationLabel::estimate(const Manifest& manifest, bool busy) {
    m_options = manifest.options;
    m_busy = busy;
    m_batches =
        1.0 * m_options.epochs * static_cast<double>(manifest.training.size()) / m_options.batch;
    m_trainingImages = static_cast<double>(manifest.training.size());
    m_scoredImages = static_cast<double>(manifest.scored().size());
    // One GPU's share stands for all of them.
    const std::vector<int> gpus = namedGpus(m_options.device);
    const auto batch = m_options.batch / std::max<std::ptrdiff_t>(std::ssize(gpus), 1);
    m_job = toQt({"--pace", m_options.model, "--size", std::to_string(m_options.size), "--batch",
                  std::to_string(batch), "--precision", m_options.precision, "--device",
                  gpus.empty() ? m_options.device : std::to_string(gpus[0])});
    present();
    m_pause.start();
}

void DurationLabel::measure() {
    if (m_batches == 0 || m_busy || m_paces.contains(m_job) || m_timing.isRunning() || !isVisible())
        return;
    m_measured = m_job;
    m_timing.setFuture(QtConcurrent::run([job = m_job] {
        try {
            return QJsonDocument::fromJson(Worker::ask(job)).object();
        } catch (const std::exception&) {
            return QJsonObject(); // starting the run gives the reason
        }
    }));
}

void DurationLabel::present() {
    const double budget = m_options.minutes * 60;
    const QJsonObject pace = m_batches > 0 ? m_paces.value(m_job) : QJsonObject();
    const double byEpochs = (pace["latency_ms"].toDouble() * m_batches * overhead +
                             pace["training_image_ms"].toDouble() * m_trainingImages +
                             pace["scored_image_ms"].toDouble() * m_scoredImages) /
                            1000;
    if (byEpochs > 0 || budget > 0)
        setText(roughly(budget > 0 && (byEpochs == 0 || budget < byEpochs) ? budget : byEpochs));
    else if (m_busy || m_paces.contains(m_job))
        setText(tr("Epochs: %L1.").arg(m_options.epochs));
    else
        setText(tr("Measuring how long it will take…"));
}

} // namespace fvrt
