#pragma once

#include "dataset/core/box.h"

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

// Detection scores by COCO's rules. A figure with no true box behind it is std::nullopt.
namespace fvrt {

/// COCO's size buckets: small is under 32 x 32 pixels of area, large is over 96 x 96.
enum class Scale { All, Small, Medium, Large };
constexpr std::array<Scale, 4> allScales{Scale::All, Scale::Small, Scale::Medium, Scale::Large};
Scale scaleOf(double area);

constexpr std::size_t iouSteps = 10;     ///< 0.50, 0.55, ... 0.95
constexpr std::size_t recallSteps = 101; ///< 0.00, 0.01, ... 1.00
constexpr std::size_t iou50 = 0;
constexpr std::size_t iou75 = 5;
constexpr int cocoDetectionCap = 100;

struct Truth {
    int label = 0;
    Box box;
    double area = 0;    ///< decides the scale
    bool crowd = false; ///< detections inside a crowd are neither right nor wrong
};

struct ScoredImage {
    std::vector<Truth> truths;
    std::vector<Detection> detections;
};
std::vector<Truth> truthsOf(const std::vector<Object>& objects);

/// Interpolated precision at each recall step; 0 where that recall is never reached.
using PrCurve = std::array<double, recallSteps>;

struct ScaleScores {
    int truths = 0;
    std::array<PrCurve, iouSteps> curves{};
};

struct ClassScores {
    std::array<ScaleScores, allScales.size()> scales;
    std::optional<double> precision; ///< at IoU 0.5 and Evaluation::confidence
    std::optional<double> recall;
};

struct Evaluation {
    std::vector<ClassScores> classes;
    int images = 0;
    int detectionCap = cocoDetectionCap;
    double confidence = 0; ///< the threshold with the best mean F1 at IoU 0.5
    std::optional<double> precision;
    std::optional<double> recall;

    // In these three, no label means all classes that have true boxes.
    int truths(Scale scale, std::optional<int> label = {}) const;
    std::optional<PrCurve> curve(Scale scale, std::size_t iouStep,
                                 std::optional<int> label = {}) const;
    /// No IoU step means the mean over all ten.
    std::optional<double> averagePrecision(Scale scale, std::optional<std::size_t> iouStep = {},
                                           std::optional<int> label = {}) const;
};

/// Scores the best `detectionCap` detections of each class in each image.
/// Labels must lie in [0, classCount).
Evaluation evaluate(const std::vector<ScoredImage>& images, int classCount,
                    int detectionCap = cocoDetectionCap);

} // namespace fvrt
