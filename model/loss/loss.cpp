#include "model/loss/loss.h"

namespace fvrt {
namespace {

/// The matches of a whole batch, as tensors over its flattened predictions.
struct Assignment {
    Tensor rows;    ///< [N]
    Tensor cells;   ///< [N] positions among all logits
    Tensor boxes;   ///< [N, 4] true boxes
    Tensor quality; ///< [N]

    /// A tensor like `logits` that holds `values` at the matched pairs and zero elsewhere.
    Tensor spread(const Tensor& logits, const Tensor& values) const {
        return logits.new_zeros({logits.numel()}).index_copy_(0, cells, values).view_as(logits);
    }
};

/// `match(candidates, truths)` returns one image's matches.
template <typename Matcher>
Assignment assign(const Predictions& predictions, const Targets& targets, const Matcher& match) {
    const Tensor scores = predictions.logits.detach().sigmoid().cpu().contiguous();
    const int64_t classes = scores.size(2);
    std::vector<int64_t> rows;
    std::vector<int64_t> cells;
    std::vector<Box> boxes;
    std::vector<double> quality;
    for (int64_t image = 0; image < std::ssize(targets); ++image) {
        const Candidates candidates{boxes_of(predictions.boxes.detach()[image]),
                                    scores[image].data_ptr<float>(), classes};
        for (const Match& pair : match(candidates, targets[image])) {
            rows.push_back(image * scores.size(1) + pair.prediction);
            cells.push_back(rows.back() * classes + pair.truth.label);
            boxes.push_back(pair.truth.box);
            quality.push_back(pair.quality);
        }
    }
    const at::Device device = predictions.logits.device();
    return {at::tensor(rows).to(device), at::tensor(cells).to(device), tensor_of(boxes).to(device),
            at::tensor(quality, at::kFloat).to(device)};
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const Tensor& weight = {}) {
    return at::binary_cross_entropy_with_logits(logits, target, weight, {}, at::Reduction::Sum);
}

/// [N]: 5 L1 + giou_gain (1 - GIoU).
Tensor box_losses(const Tensor& boxes, const Tensor& truths, double giou_gain) {
    return 5 * (boxes - truths).abs().sum(1) + giou_gain * giou_loss(boxes, truths);
}

/// The loss of one set of queries, per matched box.
Tensor query_loss(const Predictions& predictions, const Assignment& assigned, bool focal) {
    const Tensor& logits = predictions.logits;
    const Tensor classes =
        focal ? varifocal_loss(logits, assigned.spread(logits, assigned.quality),
                               assigned.spread(logits, at::ones_like(assigned.quality)))
              : cross_entropy(logits, assigned.spread(logits, assigned.quality.pow(1.5)));
    const Tensor boxes = predictions.boxes.flatten(0, 1).index_select(0, assigned.rows);
    return (classes + box_losses(boxes, assigned.boxes, 2).sum()) /
           std::max<int64_t>(assigned.rows.numel(), 1);
}

Tensor token_loss(const Decoder& decoder, const Tokens& tokens, const Targets& targets,
                  int64_t image_side) {
    const std::vector<Box> anchors = boxes_of(tokens.anchors.sigmoid());
    const double least_half_side = 6.0 / static_cast<double>(image_side);
    const Assignment assigned =
        assign(tokens.predictions, targets, [&](const Candidates& candidates, const auto& truths) {
            return match_one_to_many(candidates, anchors, truths, least_half_side);
        });
    const Tensor& logits = tokens.predictions.logits;
    const Tensor boxes = box_losses(decoder.token_boxes(tokens, assigned.rows), assigned.boxes, 5);
    return (cross_entropy(logits, assigned.spread(logits, assigned.quality)) +
            boxes.dot(assigned.quality)) /
           assigned.quality.sum().clamp_min(1);
}

/// A denoising query's true box is known from its position.
Assignment assign_denoised(const Predictions& predictions, const Targets& targets, int64_t groups) {
    const int64_t group_size = predictions.logits.size(1) / groups;
    return assign(predictions, targets, [&](const Candidates& candidates, const auto& truths) {
        std::vector<Match> matches;
        for (int64_t group = 0; group < groups; ++group) {
            int64_t query = group * group_size;
            for (const Object& truth : truths) {
                matches.push_back({query, truth, iou(candidates.boxes[query], truth.box)});
                ++query;
            }
        }
        return matches;
    });
}

Box noisy_box(const Box& box, bool negative, Random& random) {
    const auto moved = [&](double edge, double side) {
        const double distance = (random.between(0, 1) + (negative ? 1 : 0)) * side / 2;
        return std::clamp(edge + (random.chance(0.5) ? distance : -distance), 0.0, 1.0);
    };
    const Box noisy{moved(box.x1, box.width()), moved(box.y1, box.height()),
                    moved(box.x2, box.width()), moved(box.y2, box.height())};
    return Box::fromCentre(noisy.centreX(), noisy.centreY(), std::abs(noisy.width()),
                           std::abs(noisy.height()));
}

} // namespace

std::optional<DenoisingQueries> make_denoising(const Targets& targets, int64_t classes,
                                               Random& random) {
    int64_t most = 0;
    for (const std::vector<Object>& truths : targets)
        most = std::max<int64_t>(most, std::ssize(truths));
    if (most == 0)
        return std::nullopt;

    const int64_t groups = std::max<int64_t>(1, 100 / most);
    std::vector<int64_t> labels;
    std::vector<Box> boxes;
    for (const std::vector<Object>& truths : targets) {
        for (int64_t half = 0; half < 2 * groups; ++half) {
            for (const Object& truth : truths) {
                labels.push_back(random.chance(0.25) ? static_cast<int64_t>(random.below(classes))
                                                     : truth.label);
                boxes.push_back(noisy_box(truth.box, half % 2 == 1, random));
            }
            labels.resize(labels.size() + most - truths.size(), classes);
            boxes.resize(labels.size());
        }
    }
    const int64_t batch = std::ssize(targets);
    return DenoisingQueries{at::tensor(labels).view({batch, -1}),
                            tensor_of(boxes).view({batch, -1, 4}), groups};
}

Tensor giou_loss(const Tensor& a, const Tensor& b) {
    constexpr double eps = 1e-9;
    const auto area = [](const Tensor& sides) { return sides.select(1, 0) * sides.select(1, 1); };
    const Tensor size_a = a.narrow(1, 2, 2);
    const Tensor size_b = b.narrow(1, 2, 2);
    // Along each axis, the overlap and the hull add up to the two sizes.
    const Tensor sizes = size_a + size_b;
    const Tensor distance = (a.narrow(1, 0, 2) - b.narrow(1, 0, 2)).abs();
    const Tensor overlap = at::minimum(sizes / 2 - distance, at::minimum(size_a, size_b));
    const Tensor shared = area(overlap.clamp_min(0));
    const Tensor joined = area(size_a) + area(size_b) - shared + eps;
    return 2 - shared / joined - joined / (area(sizes - overlap) + eps);
}

Tensor varifocal_loss(const Tensor& logits, const Tensor& quality, const Tensor& positive) {
    const Tensor weight = 0.75 * logits.detach().sigmoid().square() * (1 - positive) + quality;
    return cross_entropy(logits, quality, weight);
}

Tensor training_loss(const Network& network, const Tensor& images, const Targets& targets,
                     Pass& pass, Random& random) {
    const DecoderConfig& config = network.config().decoder;
    std::optional<DenoisingQueries> denoising;
    if (config.denoising)
        denoising = make_denoising(targets, std::ssize(network.card().classes), random);
    const DecoderOutput output = network.forward(images, pass, denoising ? &*denoising : nullptr);

    const bool focal = !config.distinct_queries;
    const auto matched_loss = [&](const Predictions& predictions) {
        return query_loss(predictions, assign(predictions, targets, match_one_to_one), focal);
    };
    Tensor total = config.distinct_queries
                       ? token_loss(network.decoder(), output.tokens, targets, images.size(1))
                       : matched_loss(output.selected);
    for (const Predictions& layer : output.layers)
        total = total + matched_loss(layer);
    for (const Predictions& layer : output.denoised)
        total =
            total + query_loss(layer, assign_denoised(layer, targets, denoising->groups), focal);
    return total;
}

} // namespace fvrt
