#include "model/detector.h"

#include "model/data/batch.h"
#include "model/device/gpu.h"
#include "model/device/transfer.h"

namespace fvrt {
namespace {

constexpr int64_t candidates_per_detection = 3;
constexpr double repeat_iou = 0.6;

bool repeats(const Detection& detection, const std::vector<Detection>& better) {
    return std::ranges::any_of(better, [&](const Detection& other) {
        return other.label == detection.label && iou(other.box, detection.box) > repeat_iou;
    });
}

} // namespace

Detector::Detector(const Network& network, Compute compute, bool replay)
    : m_network(network), m_compute(std::move(compute)),
      m_replay(replay && !m_compute.device.is_cpu()) {}

Tensor Detector::best_pairs(const Tensor& pixels, const Tensor& features) {
    Pass pass{.constants = &m_constants, .products = m_compute.products, .features = features};
    const Predictions last =
        m_network.forward(network_input(pixels, m_compute.type), pass).layers.back();
    const int64_t classes = last.logits.size(2);
    const int64_t share = drops_repeats() ? std::min(classes, candidates_per_detection) : 1;
    const auto [best, pairs] = last.logits.flatten(1).topk(last.logits.size(1) * share);
    const Tensor queries = pairs.div(classes, "floor").unsqueeze(2);
    return at::cat({last.boxes.gather(1, queries.expand({-1, -1, 4})), best.sigmoid().unsqueeze(2),
                    pairs.remainder(classes).to(at::kFloat).unsqueeze(2)},
                   2);
}

Tensor Detector::replayed(const Tensor& pixels) {
    Recording& recording = m_recordings[pixels.sizes().vec()];
    if (!recording.repeat) {
        recording.pixels = pixels.clone();
        recording.repeat =
            gpu().record([this, &recording] { recording.result = best_pairs(recording.pixels); });
    }
    recording.pixels.copy_(pixels);
    recording.repeat();
    return recording.result;
}

std::vector<std::vector<Detection>> Detector::detect(const Tensor& pixels, const Tensor& features) {
    const at::NoGradGuard no_grad;
    const Tensor input = pixels.is_cpu() ? upload(pixels, m_compute.device) : pixels;
    const Tensor found = (m_replay ? replayed(input) : best_pairs(input, features)).cpu();
    const auto rows = found.accessor<float, 3>();
    std::vector<std::vector<Detection>> result(found.size(0));
    for (int64_t image = 0; image < found.size(0); ++image) {
        std::vector<Detection>& kept = result[image];
        for (int64_t k = 0; k < found.size(1) && std::ssize(kept) < m_network.card().queries; ++k) {
            const auto row = rows[image][k];
            const Box box = Box::fromCentre(row[0], row[1], row[2], row[3]).clipped({0, 0, 1, 1});
            const Detection detection{static_cast<int>(row[5]), box, row[4]};
            if (box.area() > 0 && std::isfinite(row[4]) &&
                !(drops_repeats() && repeats(detection, kept)))
                kept.push_back(detection);
        }
    }
    return result;
}

} // namespace fvrt
