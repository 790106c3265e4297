#include "ui/editor/suggester.h"

#include "dataset/jobs/runs.h"

namespace fvrt {

Suggester::Suggester(Session& session) : m_session(session) {
    m_pool.setMaxThreadCount(1);
    m_pool.setExpiryTimeout(-1);
}

Suggester::~Suggester() {
    cancel();
    m_pool.start([this] { m_predictor.reset(); });
    m_pool.waitForDone();
}

void Suggester::start(const QString& weightsFile, const std::vector<int>& images) {
    if (m_busy)
        return;
    m_busy = true;
    *m_cancelled = false;
    Q_EMIT busyChanged();
    Q_EMIT progressed(0, static_cast<int>(images.size()));
    QStringList files;
    for (const int index : images)
        files.append(m_session.project().imageFile(index));
    m_pool.start([=, this] {
        QString failure;
        try {
            work(weightsFile, images, files);
        } catch (const std::exception& error) {
            m_predictor.reset();
            failure = messageOf(error);
        }
        QMetaObject::invokeMethod(this, [this, failure] {
            m_busy = false;
            Q_EMIT busyChanged();
            if (!failure.isEmpty())
                Q_EMIT m_session.failed(failure);
        });
    });
}

void Suggester::work(const QString& weightsFile, const std::vector<int>& images,
                     const QStringList& files) {
    // A run that is still training replaces its model now and then.
    const QString version =
        weightsFile + QFileInfo(weightsFile).lastModified().toString(Qt::ISODateWithMs);
    if (!m_predictor || m_loaded != version) {
        m_predictor = std::make_unique<Predictor>(weightsFile);
        m_loaded = version;
        if (const QString notice = m_predictor->notice(); !notice.isEmpty())
            QMetaObject::invokeMethod(this, [this, notice] { Q_EMIT m_session.failed(notice); });
    }
    const QString model = Runs::modelTitle(weightsFile);
    const auto total = static_cast<int>(images.size());
    m_predictor->predict(files, [&](const Predictor::Result& result) {
        const int index = images[result.position];
        const Suggestions found = suggestionsFrom(result.detections, m_predictor->classes(), model);
        QMetaObject::invokeMethod(this, [=, this] {
            m_session.project().later([=, cancelled = m_cancelled](Bookkeeper& books) {
                if (!result.fault.isEmpty())
                    return books.reportUnreadable(index, result.fault);
                auto giveUp = qScopeGuard([&] { *cancelled = true; });
                books.record(index, "suggestions", suggestionFields(found));
                giveUp.dismiss();
            });
            Q_EMIT progressed(result.position + 1, total);
        });
        return !*m_cancelled;
    });
}

} // namespace fvrt
