#include "model/loss/loss.h"

#include "model/device/transfer.h"

namespace fvrt {
namespace {

using Matches = std::vector<std::vector<Match>>; ///< for each image

/// The matches of a whole batch, as tensors over its flattened predictions.
struct Assignment {
    Assignment(const Matches& matches, const Tensor& logits) {
        std::vector<int64_t> positions;
        std::vector<int64_t> pairs;
        std::vector<Box> truths;
        std::vector<double> shares;
        for (int64_t image = 0; image < std::ssize(matches); ++image) {
            for (const Match& pair : matches[image]) {
                positions.push_back(image * logits.size(1) + pair.prediction);
                pairs.push_back(positions.back() * logits.size(2) + pair.truth.label);
                truths.push_back(pair.truth.box);
                shares.push_back(pair.weight);
            }
        }
        rows = upload(at::tensor(positions), logits.device());
        cells = upload(at::tensor(pairs), logits.device());
        boxes = upload(tensor_of(truths), logits.device());
        weights = upload(at::tensor(shares, at::kFloat), logits.device());
    }

    /// A tensor like `logits` that holds `values` at the matched pairs and zero elsewhere.
    Tensor spread(const Tensor& logits, const Tensor& values) const {
        return logits.new_zeros({logits.numel()}).index_copy_(0, cells, values).view_as(logits);
    }

    Tensor rows;    ///< [N]
    Tensor cells;   ///< [N] positions among all logits
    Tensor boxes;   ///< [N, 4] true boxes
    Tensor weights; ///< [N]
};

/// Several layers' predictions as one batch, in which the images repeat.
Predictions joined(const std::vector<Predictions>& layers) {
    return {at::cat(c10::fmap(layers, [](const Predictions& p) { return p.logits; })),
            at::cat(c10::fmap(layers, [](const Predictions& p) { return p.boxes; }))};
}

/// `scores` and `boxes` are on the host. `match(candidates, truths)` gives one image's matches.
template <typename Matcher>
Matches match_images(const Tensor& scores, const Tensor& boxes, const Targets& targets,
                     const Matcher& match) {
    const at::NoGradGuard no_grad;
    std::vector<Candidates> candidates;
    for (int64_t image = 0; image < scores.size(0); ++image)
        candidates.push_back(
            {boxes_of(boxes[image]), scores[image].data_ptr<float>(), scores.size(2)});
    Matches matches(candidates.size());
    at::parallel_for(0, std::ssize(matches), 1, [&](int64_t begin, int64_t end) {
        for (int64_t image = begin; image < end; ++image)
            matches[image] = match(candidates[image], targets[image % targets.size()]);
    });
    return matches;
}

/// Areas of each pair of rows of two [N, 4] tensors of centres and sizes.
struct Overlap {
    Overlap(const Tensor& a, const Tensor& b) {
        constexpr double eps = 1e-9;
        const auto area = [](const Tensor& sides) {
            return sides.select(1, 0) * sides.select(1, 1);
        };
        const Tensor size_a = a.narrow(1, 2, 2);
        const Tensor size_b = b.narrow(1, 2, 2);
        // Along each axis, the overlap and the hull add up to the two sizes.
        const Tensor sizes = size_a + size_b;
        const Tensor distance = (a.narrow(1, 0, 2) - b.narrow(1, 0, 2)).abs();
        const Tensor overlap = at::minimum(sizes / 2 - distance, at::minimum(size_a, size_b));
        shared = area(overlap.clamp_min(0));
        united = area(size_a) + area(size_b) - shared + eps;
        hull = area(sizes - overlap) + eps;
    }

    Tensor shared, united, hull;
};

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const Tensor& weight = {}) {
    return at::binary_cross_entropy_with_logits(logits, target, weight, {}, at::Reduction::Sum);
}

/// [N]: 5 L1 + giou_gain (1 - GIoU).
Tensor box_losses(const Tensor& boxes, const Tensor& truths, double giou_gain) {
    return 5 * (boxes - truths).abs().sum(1) + giou_gain * giou_loss(boxes, truths);
}

/// The summed loss of a set of queries.
Tensor query_loss(const Predictions& predictions, const Matches& matches, bool focal) {
    const Tensor& logits = predictions.logits;
    const Assignment assigned(matches, logits);
    const Tensor boxes = predictions.boxes.flatten(0, 1).index_select(0, assigned.rows);
    const Overlap overlap(boxes.detach(), assigned.boxes);
    const Tensor quality = overlap.shared / overlap.united;
    const Tensor classes = focal ? varifocal_loss(logits, assigned.spread(logits, quality),
                                                  assigned.spread(logits, at::ones_like(quality)))
                                 : cross_entropy(logits, assigned.spread(logits, quality.pow(1.5)));
    return classes + box_losses(boxes, assigned.boxes, 2).sum();
}

Tensor token_loss(const Decoder& decoder, const Tokens& tokens, const Matches& matches) {
    const Tensor& logits = tokens.predictions.logits;
    const Assignment assigned(matches, logits);
    const Tensor boxes = box_losses(decoder.token_boxes(tokens, assigned.rows), assigned.boxes, 5);
    return cross_entropy(logits, assigned.spread(logits, assigned.weights)) +
           (boxes * assigned.weights).sum();
}

/// A denoising query's true box is known from its position.
Matches match_denoised(const Predictions& predictions, const Targets& targets, int64_t groups) {
    const int64_t group_size = predictions.logits.size(1) / groups;
    Matches matches(predictions.logits.size(0));
    for (size_t image = 0; image < matches.size(); ++image) {
        for (int64_t group = 0; group < groups; ++group) {
            int64_t query = group * group_size;
            for (const Object& truth : targets[image % targets.size()])
                matches[image].push_back({query++, truth});
        }
    }
    return matches;
}

/// The summed weight of the first `images` images' matches.
double total_weight(const Matches& matches, size_t images) {
    double sum = 0;
    for (size_t image = 0; image < images; ++image)
        for (const Match& match : matches[image])
            sum += match.weight;
    return sum;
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
                                               Random& random, at::Device device) {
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
    return DenoisingQueries{upload(at::tensor(labels).view({batch, -1}), device),
                            upload(tensor_of(boxes).view({batch, -1, 4}), device), groups};
}

Tensor giou_loss(const Tensor& a, const Tensor& b) {
    const Overlap overlap(a, b);
    return 2 - overlap.shared / overlap.united - overlap.united / overlap.hull;
}

Tensor varifocal_loss(const Tensor& logits, const Tensor& quality, const Tensor& positive) {
    const Tensor weight = 0.75 * logits.detach().sigmoid().square() * (1 - positive) + quality;
    return cross_entropy(logits, quality, weight);
}

Loss training_loss(const Network& network, const Tensor& images, const Targets& targets, Pass& pass,
                   Random& random) {
    const DecoderConfig& config = network.config().decoder;
    std::optional<DenoisingQueries> denoising;
    if (config.denoising)
        denoising =
            make_denoising(targets, std::ssize(network.card().classes), random, images.device());
    DecoderOutput output = network.forward(images, pass, denoising ? &*denoising : nullptr);

    const bool focal = !config.distinct_queries;
    if (!config.distinct_queries)
        output.layers.push_back(output.selected);
    const Predictions queries = joined(output.layers);
    const Predictions& tokens = output.tokens.predictions;
    Tensors wanted{queries.logits.detach().sigmoid(), queries.boxes};
    if (config.distinct_queries)
        wanted.insert(wanted.end(), {tokens.logits.detach().sigmoid(), tokens.boxes});
    const Tensors host = download(wanted);

    Tensors sums(3, queries.logits.new_zeros({}));
    std::vector<double> counts(3, 0.0);
    if (config.distinct_queries) {
        const double least_half_side = 6.0 / static_cast<double>(images.size(1));
        const Matches matches = match_images(
            host[2], host[3], targets, [&](const Candidates& candidates, const auto& truths) {
                return match_one_to_many(candidates, output.tokens.anchors->boxes, truths,
                                         least_half_side);
            });
        sums[0] = token_loss(network.decoder(), output.tokens, matches);
        counts[0] = total_weight(matches, targets.size());
    }
    const Matches matches = match_images(host[0], host[1], targets, match_one_to_one);
    sums[1] = query_loss(queries, matches, focal);
    counts[1] = total_weight(matches, targets.size());
    if (denoising) {
        const Predictions denoised = joined(output.denoised);
        const Matches known = match_denoised(denoised, targets, denoising->groups);
        sums[2] = query_loss(denoised, known, focal);
        counts[2] = total_weight(known, targets.size());
    }
    return {at::stack(sums), upload(at::tensor(counts, at::kFloat), images.device())};
}

} // namespace fvrt
