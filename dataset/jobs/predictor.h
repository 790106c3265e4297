#pragma once

#include "dataset/core/predict_protocol.h"
#include "dataset/error.h"

#include <QCoreApplication>
#include <QImage>
#include <QProcess>

#include <functional>

namespace fvrt {

/// A long-lived worker with one model loaded. Calls block, on the thread that created it, and
/// throw Error with the worker's reason if it dies.
class Predictor {
    Q_DECLARE_TR_FUNCTIONS(Predictor)
public:
    /// `device` holds the worker's --device and --precision arguments, if any.
    explicit Predictor(const QString& weightsFile, const QStringList& device = {});
    ~Predictor();
    Predictor(const Predictor&) = delete;
    Predictor& operator=(const Predictor&) = delete;

    const QStringList& classes() const { return m_classes; }
    /// Why a GPU was passed over, if one was.
    const QString& notice() const { return m_notice; }

    struct Result {
        int position = 0;                  ///< among the files asked for
        std::vector<Detection> detections; ///< best first, in pixels of the upright image
        QString fault;                     ///< why the image could not be decoded, if so
    };
    /// Hands each file's result to `take`, in order, until that returns false.
    void predict(const QStringList& files, const std::function<bool(const Result&)>& take);

private:
    QByteArray readLine();
    std::vector<Detection> detect(const QImage& pixels);

    QProcess m_process;
    ModelCard m_card;
    QStringList m_classes;
    QString m_notice;
};

} // namespace fvrt
