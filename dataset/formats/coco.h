#pragma once

#include "dataset/core/metrics.h"
#include "dataset/labels.h"

#include <QCoreApplication>

namespace fvrt {

struct CocoImage {
    int id = 0;
    QString file;
    QSize size;
    LabelBoxes boxes = {};
    std::vector<Detection> detections = {};
};

/// COCO's JSON for true boxes and for results. Category ids count from 1 through `classes`.
class Coco {
    Q_DECLARE_TR_FUNCTIONS(Coco)
public:
    static constexpr int largestMegabytes = 1024;

    static QByteArray truth(const std::vector<CocoImage>& images, const QStringList& classes);
    static QByteArray results(const std::vector<CocoImage>& images);

    struct Scored {
        QStringList classes;
        std::vector<ScoredImage> images;
    };
    /// Pairs a file of true boxes with a file of results. Throws Error naming the file at fault.
    static Scored read(const QString& truthPath, const QString& resultsPath);
};

} // namespace fvrt
