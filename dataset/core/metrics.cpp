#include "dataset/core/metrics.h"

#include <cstdint>
#include <map>
#include <numeric>

namespace fvrt {
namespace {

constexpr double smallArea = 32.0 * 32.0;
constexpr double largeArea = 96.0 * 96.0;
constexpr std::size_t confidenceSteps = 1000;

/// COCO's ranges include both ends, so a box on a boundary counts in two of them.
bool inScale(double area, Scale scale) {
    switch (scale) {
    case Scale::Small:
        return area <= smallArea;
    case Scale::Medium:
        return area >= smallArea && area <= largeArea;
    case Scale::Large:
        return area >= largeArea;
    case Scale::All:
        break;
    }
    return true;
}

enum class Outcome : std::uint8_t { Wrong, Right, Ignored };

struct Judged {
    double score = 0;
    std::array<std::array<Outcome, iouSteps>, allScales.size()> outcomes{};
};

/// One class in one image.
struct Group {
    std::vector<const Truth*> truths;
    std::vector<const Detection*> detections;
};

/// Matches detections, best first, to the free true box they overlap most. Boxes outside the
/// scale and crowds are taken only when nothing else fits.
void match(const Group& group, const std::vector<double>& overlaps, Scale scale,
           std::size_t iouStep, Judged* judged) {
    const std::size_t count = group.truths.size();
    const double threshold = 0.5 + static_cast<double>(iouStep) * ((0.95 - 0.5) / 9);
    std::vector<bool> taken(count, false);
    for (std::size_t d = 0; d < group.detections.size(); ++d) {
        Outcome outcome =
            inScale(group.detections[d]->box.area(), scale) ? Outcome::Wrong : Outcome::Ignored;
        for (const bool counted : {true, false}) {
            double bestOverlap = threshold;
            std::size_t best = count;
            for (std::size_t t = 0; t < count; ++t) {
                const Truth& truth = *group.truths[t];
                if (overlaps[d * count + t] < bestOverlap || (taken[t] && !truth.crowd) ||
                    counted != (!truth.crowd && inScale(truth.area, scale)))
                    continue;
                bestOverlap = overlaps[d * count + t];
                best = t;
            }
            if (best < count) {
                taken[best] = true;
                outcome = counted ? Outcome::Right : Outcome::Ignored;
                break;
            }
        }
        judged[d].outcomes[static_cast<std::size_t>(scale)][iouStep] = outcome;
    }
}

void judge(Group& group, int detectionCap, std::vector<Judged>& judged, ClassScores& scores) {
    std::stable_sort(group.detections.begin(), group.detections.end(),
                     [](const Detection* a, const Detection* b) { return a->score > b->score; });
    group.detections.resize(
        std::min(group.detections.size(), static_cast<std::size_t>(detectionCap)));

    const std::size_t first = judged.size();
    std::vector<double> overlaps;
    for (const Detection* detection : group.detections) {
        judged.push_back({detection->score, {}});
        for (const Truth* truth : group.truths) {
            const double shared = intersection(detection->box, truth->box);
            overlaps.push_back(truth->crowd && shared > 0 ? shared / detection->box.area()
                                                          : iou(detection->box, truth->box));
        }
    }
    for (const Scale scale : allScales) {
        for (const Truth* truth : group.truths)
            if (!truth->crowd && inScale(truth->area, scale))
                ++scores.scales[static_cast<std::size_t>(scale)].truths;
        for (std::size_t step = 0; step < iouSteps; ++step)
            match(group, overlaps, scale, step, judged.data() + first);
    }
}

PrCurve interpolate(const std::vector<Judged>& ranked, std::size_t scale, std::size_t iouStep,
                    int truths) {
    std::vector<double> precisions; // after each right detection
    double seen = 0;
    for (const Judged& judged : ranked) {
        const Outcome outcome = judged.outcomes[scale][iouStep];
        seen += outcome == Outcome::Ignored ? 0 : 1;
        if (outcome == Outcome::Right)
            precisions.push_back(static_cast<double>(precisions.size() + 1) / seen);
    }
    for (std::size_t i = precisions.size(); i-- > 1;)
        precisions[i - 1] = std::max(precisions[i - 1], precisions[i]);

    PrCurve curve{};
    std::size_t found = 0;
    for (std::size_t step = 0; step < recallSteps; ++step) {
        const double recall = static_cast<double>(step) * 0.01;
        while (found < precisions.size() && static_cast<double>(found + 1) / truths < recall)
            ++found;
        curve[step] = found < precisions.size() ? precisions[found] : 0;
    }
    return curve;
}

struct Tally {
    double right = 0;
    double all = 0;
};

/// For each confidence step, the detections at or above it, at IoU 0.5.
std::vector<Tally> tallyByConfidence(const std::vector<Judged>& detections) {
    std::vector<Tally> tallies(confidenceSteps);
    for (const Judged& judged : detections) {
        const Outcome outcome = judged.outcomes[0][iou50];
        Tally& tally = tallies[static_cast<std::size_t>(
            std::clamp(judged.score * confidenceSteps, 0.0, confidenceSteps - 1.0))];
        tally.right += outcome == Outcome::Right ? 1 : 0;
        tally.all += outcome == Outcome::Ignored ? 0 : 1;
    }
    for (std::size_t step = confidenceSteps; step-- > 1;) {
        tallies[step - 1].right += tallies[step].right;
        tallies[step - 1].all += tallies[step].all;
    }
    return tallies;
}

void chooseOperatingPoint(const std::vector<std::vector<Judged>>& judged, Evaluation& result) {
    std::map<std::size_t, std::vector<Tally>> tallies;
    std::vector<double> f1(confidenceSteps, 0.0);
    for (std::size_t label = 0; label < judged.size(); ++label) {
        const int truths = result.classes[label].scales[0].truths;
        if (truths == 0)
            continue;
        const std::vector<Tally>& own = tallies[label] = tallyByConfidence(judged[label]);
        for (std::size_t step = 0; step < confidenceSteps; ++step)
            f1[step] += 2 * own[step].right / (own[step].all + truths);
    }
    const auto best = static_cast<std::size_t>(std::max_element(f1.begin(), f1.end()) - f1.begin());
    result.confidence = static_cast<double>(best) / confidenceSteps;
    const auto classCount = static_cast<double>(tallies.size());
    for (const auto& [label, own] : tallies) {
        ClassScores& scores = result.classes[label];
        scores.precision = own[best].all > 0 ? own[best].right / own[best].all : 0;
        scores.recall = own[best].right / scores.scales[0].truths;
        result.precision = result.precision.value_or(0) + *scores.precision / classCount;
        result.recall = result.recall.value_or(0) + *scores.recall / classCount;
    }
}

std::vector<const ScaleScores*> scoredClasses(const Evaluation& evaluation, Scale scale,
                                              std::optional<int> label) {
    std::vector<const ScaleScores*> chosen;
    for (std::size_t i = 0; i < evaluation.classes.size(); ++i) {
        const ScaleScores& scores = evaluation.classes[i].scales[static_cast<std::size_t>(scale)];
        if (scores.truths > 0 && (!label || *label == static_cast<int>(i)))
            chosen.push_back(&scores);
    }
    return chosen;
}

} // namespace

Scale scaleOf(double area) {
    return area < smallArea ? Scale::Small : area < largeArea ? Scale::Medium : Scale::Large;
}

std::vector<Truth> truthsOf(const std::vector<Object>& objects) {
    std::vector<Truth> truths;
    truths.reserve(objects.size());
    for (const Object& object : objects)
        truths.push_back({object.label, object.box, object.box.area(), false});
    return truths;
}

int Evaluation::truths(Scale scale, std::optional<int> label) const {
    int count = 0;
    for (const ScaleScores* scores : scoredClasses(*this, scale, label))
        count += scores->truths;
    return count;
}

std::optional<PrCurve> Evaluation::curve(Scale scale, std::size_t iouStep,
                                         std::optional<int> label) const {
    const std::vector<const ScaleScores*> chosen = scoredClasses(*this, scale, label);
    if (chosen.empty())
        return std::nullopt;
    PrCurve mean{};
    for (std::size_t step = 0; step < recallSteps; ++step) {
        for (const ScaleScores* scores : chosen)
            mean[step] += scores->curves[iouStep][step];
        mean[step] /= static_cast<double>(chosen.size());
    }
    return mean;
}

std::optional<double> Evaluation::averagePrecision(Scale scale, std::optional<std::size_t> iouStep,
                                                   std::optional<int> label) const {
    const std::size_t first = iouStep.value_or(0);
    const std::size_t count = iouStep ? 1 : iouSteps;
    double sum = 0;
    for (std::size_t step = first; step < first + count; ++step) {
        const std::optional<PrCurve> mean = curve(scale, step, label);
        if (!mean)
            return std::nullopt;
        sum = std::accumulate(mean->begin(), mean->end(), sum);
    }
    return sum / static_cast<double>(count * recallSteps);
}

Evaluation evaluate(const std::vector<ScoredImage>& images, int classCount, int detectionCap) {
    Evaluation result;
    result.classes.resize(static_cast<std::size_t>(classCount));
    result.images = static_cast<int>(images.size());
    result.detectionCap = detectionCap;

    std::vector<std::vector<Judged>> judged(result.classes.size());
    for (const ScoredImage& image : images) {
        std::map<std::size_t, Group> groups;
        for (const Truth& truth : image.truths)
            groups[static_cast<std::size_t>(truth.label)].truths.push_back(&truth);
        for (const Detection& detection : image.detections)
            groups[static_cast<std::size_t>(detection.label)].detections.push_back(&detection);
        for (auto& [label, group] : groups)
            judge(group, detectionCap, judged.at(label), result.classes.at(label));
    }
    for (std::size_t label = 0; label < judged.size(); ++label) {
        std::stable_sort(judged[label].begin(), judged[label].end(),
                         [](const Judged& a, const Judged& b) { return a.score > b.score; });
        for (std::size_t scale = 0; scale < allScales.size(); ++scale) {
            ScaleScores& scores = result.classes[label].scales[scale];
            for (std::size_t step = 0; step < iouSteps && scores.truths > 0; ++step)
                scores.curves[step] = interpolate(judged[label], scale, step, scores.truths);
        }
    }
    chooseOperatingPoint(judged, result);
    return result;
}

} // namespace fvrt
