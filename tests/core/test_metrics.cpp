#include "dataset/formats/coco.h"
#include "dataset/formats/text_file.h"
#include "dataset/jobs/figures.h"
#include "tests/support/sandbox.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QRandomGenerator>
#include <QTest>

using namespace fvrt;
using namespace fvrt::test;

class TestMetrics : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void equalsPycocotools() {
        const Coco::Scored files =
            Coco::read(fixture("fixtures/coco/truth.json"), fixture("fixtures/coco/results.json"));
        const QJsonObject expected =
            QJsonDocument::fromJson(readText(fixture("fixtures/coco/expected.json")).toUtf8())
                .object();
        const Evaluation evaluation =
            evaluate(files.images, static_cast<int>(files.classes.size()));
        for (const Figure& figure : headlineFigures(evaluation).first(6))
            QVERIFY2(std::abs(figure.value.value() - expected[figure.key].toDouble()) < 1e-9,
                     qPrintable(figure.key));
        const PrCurve curve = evaluation.curve(Scale::All, iou50, 0).value();
        for (int step = 0; step < 101; ++step)
            QVERIFY(std::abs(curve[step] - expected["first_class_curve"][step].toDouble()) < 1e-9);
    }

    void precisionAndRecallAreAtTheBestF1() {
        const Box a{0, 0, 10, 10};
        const Box b{20, 0, 30, 10};
        const Box c{40, 0, 50, 10};
        const Box stray{70, 70, 80, 80};
        // F1 after each detection: 0.5, 0.4, 0.67, 0.57.
        const Evaluation evaluation =
            evaluate({{truthsOf({{0, a}, {0, b}, {0, c}}),
                       {{0, a, 0.9}, {0, stray, 0.8}, {0, b, 0.7}, {0, stray, 0.2}}}},
                     1);
        QCOMPARE(evaluation.precision.value(), 2.0 / 3);
        QCOMPARE(evaluation.recall.value(), 2.0 / 3);
        QVERIFY(evaluation.confidence > 0.2 && evaluation.confidence <= 0.7);
    }

    void figuresWithoutTruthAreUndefined() {
        const Evaluation evaluation =
            evaluate({{truthsOf({{0, {0, 0, 10, 10}}}), {{1, {0, 0, 5, 5}, 1}}}}, 2);
        QCOMPARE(evaluation.averagePrecision(Scale::Small), std::optional(0.0));
        QVERIFY(!evaluation.averagePrecision(Scale::Large));
        QVERIFY(!evaluation.averagePrecision(Scale::All, {}, 1));
        QVERIFY(!evaluate({}, 3).precision);
    }

    void theTruthItselfScoresOne() {
        QRandomGenerator random(1);
        std::vector<ScoredImage> images(30);
        for (ScoredImage& image : images) {
            for (int count = random.bounded(8); count > 0; --count) {
                const Box box =
                    Box::fromCentre(random.bounded(500.0), random.bounded(500.0),
                                    1 + random.bounded(200.0), 1 + random.bounded(200.0));
                const int label = random.bounded(4);
                image.truths.push_back({label, box, box.area()});
                image.detections.push_back({label, box, random.generateDouble()});
            }
        }
        for (const Figure& figure : headlineFigures(evaluate(images, 4)))
            QCOMPARE(figure.value.value(), 1.0);
    }
};

QTEST_GUILESS_MAIN(TestMetrics)
#include "test_metrics.moc"
