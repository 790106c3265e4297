#include "dataset/jobs/figures.h"

#include <QCoreApplication>

namespace fvrt {
namespace {

struct Text {
    Q_DECLARE_TR_FUNCTIONS(Figures)
};

} // namespace

QList<Figure> headlineFigures(const Evaluation& evaluation) {
    return {{"map", Text::tr("mAP"), evaluation.averagePrecision(Scale::All)},
            {"map50", Text::tr("mAP50"), evaluation.averagePrecision(Scale::All, iou50)},
            {"map75", Text::tr("mAP75"), evaluation.averagePrecision(Scale::All, iou75)},
            {"map_small", Text::tr("mAP small"), evaluation.averagePrecision(Scale::Small)},
            {"map_medium", Text::tr("mAP medium"), evaluation.averagePrecision(Scale::Medium)},
            {"map_large", Text::tr("mAP large"), evaluation.averagePrecision(Scale::Large)},
            {"precision", Text::tr("Precision"), evaluation.precision},
            {"recall", Text::tr("Recall"), evaluation.recall}};
}

QString scoringTerms(const Evaluation& evaluation) {
    return Text::tr(
               "Images: %L1. Boxes: %L2 small, %L3 medium, %L4 large, by their area in the "
               "original image. Precision and recall are at IoU 0.5 and confidence %L5. At most "
               "%L6 detections of a class count in each image.")
        .arg(evaluation.images)
        .arg(evaluation.truths(Scale::Small))
        .arg(evaluation.truths(Scale::Medium))
        .arg(evaluation.truths(Scale::Large))
        .arg(evaluation.confidence, 0, 'f', 3)
        .arg(evaluation.detectionCap);
}

} // namespace fvrt
