#include "dataset/jobs/predictor.h"

#include "dataset/images/image_reader.h"
#include "dataset/jobs/runs.h"
#include "dataset/jobs/worker.h"

#include <deque>
#include <future>

namespace fvrt {
namespace {

constexpr size_t decodeAhead = 3;

struct Decoded {
    QImage pixels;
    QSize original;
};

Decoded decode(const QString& file, int side) {
    return {ImageReader::readForNetwork(file, side).convertToFormat(QImage::Format_RGB888),
            ImageReader::size(file)};
}

} // namespace

Predictor::Predictor(const QString& weightsFile, const QStringList& device) {
    // OpenMP's idle threads would otherwise spin on the cores that decode the next images.
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("GOMP_SPINCOUNT", environment.value("GOMP_SPINCOUNT", "3000"));
    m_process.setProcessEnvironment(environment);
    m_process.start(Worker::program(), QStringList{"--predict", weightsFile} + device);
    m_card = parseCard(readLine().toStdString());
    m_classes = toQt(m_card.classes);
    m_notice = QString::fromUtf8(readLine()).trimmed();
}

Predictor::~Predictor() {
    m_process.kill();
    m_process.waitForFinished();
}

QByteArray Predictor::readLine() {
    while (!m_process.canReadLine()) {
        if (m_process.waitForReadyRead(-1))
            continue;
        m_process.waitForFinished();
        const QString said = QString::fromLocal8Bit(m_process.readAllStandardError()).trimmed();
        throw Error(tr("The prediction worker ended: %1")
                        .arg(said.isEmpty() ? m_process.errorString() : said.right(400)));
    }
    return m_process.readLine();
}

std::vector<Detection> Predictor::detect(const QImage& pixels) {
    const PixelHeader header{pixels.width(), pixels.height()};
    m_process.write(reinterpret_cast<const char*>(&header), sizeof header);
    for (int y = 0; y < pixels.height(); ++y)
        m_process.write(reinterpret_cast<const char*>(pixels.constScanLine(y)),
                        qint64{3} * pixels.width());
    return parseDetections(readLine().toStdString());
}

void Predictor::predict(const QStringList& files, const std::function<bool(const Result&)>& take) {
    std::deque<std::future<Decoded>> ahead;
    qsizetype next = 0;
    for (int position = 0; position < files.size(); ++position) {
        while (next < files.size() && ahead.size() < decodeAhead)
            ahead.push_back(std::async(std::launch::async, decode, files[next++], m_card.size));
        Result result{position, {}, {}};
        Decoded image;
        try {
            image = ahead.front().get();
        } catch (const Error& error) {
            result.fault = messageOf(error);
        }
        ahead.pop_front();
        if (result.fault.isEmpty())
            result.detections = detect(image.pixels);
        for (Detection& detection : result.detections)
            detection.box = detection.box.scaled(image.original.width(), image.original.height());
        if (!take(result))
            return;
    }
}

} // namespace fvrt
