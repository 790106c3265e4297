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

Tensor matched_boxes(const Predictions& predictions, const Assignment& assigned) {
    return predictions.boxes.flatten(0, 1).index_select(0, assigned.rows);
}

/// The summed loss of queries that were matched one-to-one.
Tensor query_loss(const Predictions& predictions, const Matches& matches) {
    const Tensor& logits = predictions.logits;
    const Assignment assigned(matches, logits);
    const Tensor boxes = matched_boxes(predictions, assigned);
    const Overlap overlap(boxes.detach(), assigned.boxes);
    const Tensor quality = overlap.shared / overlap.united;
    return varifocal_loss(logits, assigned.spread(logits, quality),
                          assigned.spread(logits, at::ones_like(quality))) +
           box_losses(boxes, assigned.boxes, 2).sum();
}

/// The same for one-to-many matches, whose `boxes` are given.
Tensor weighted_loss(const Tensor& logits, const Tensor& boxes, const Assignment& assigned) {
    return cross_entropy(logits, assigned.spread(logits, assigned.weights)) +
           (box_losses(boxes, assigned.boxes, 5) * assigned.weights).sum();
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

Loss loss_of(const Tensors& sums, const std::vector<double>& counts) {
    return {at::stack(sums), upload(at::tensor(counts, at::kFloat), sums.front().device())};
}

/// RT-DETR's: of the matched queries, and of the denoising ones.
Loss one_to_one_loss(DecoderOutput output, const Targets& targets, int64_t denoising_groups) {
    output.layers.push_back(output.selected);
    const Predictions queries = joined(output.layers);
    const Tensors host = download({queries.logits.detach().sigmoid(), queries.boxes});
    const Matches matches = match_images(host[0], host[1], targets, match_one_to_one);
    const Tensor matched = query_loss(queries, matches);
    if (denoising_groups == 0)
        return loss_of({matched, at::zeros_like(matched)},
                       {total_weight(matches, targets.size()), 0});
    const Predictions denoised = joined(output.denoised);
    const Matches known = match_denoised(denoised, targets, denoising_groups);
    return loss_of({matched, query_loss(denoised, known)},
                   {total_weight(matches, targets.size()), total_weight(known, targets.size())});
}

/// The small models': of the tokens, and of the queries.
Loss one_to_many_loss(const Decoder& decoder, const DecoderOutput& output, const Targets& targets,
                      double least_half_side) {
    const Predictions queries = joined(output.layers);
    const Predictions& tokens = output.tokens.predictions;
    const Tensors host = download({tokens.logits.detach().sigmoid(), tokens.boxes,
                                   queries.logits.detach().sigmoid(), queries.boxes});
    const Matches of_tokens = match_images(
        host[0], host[1], targets, [&](const Candidates& candidates, const auto& truths) {
            return match_one_to_many(candidates, output.tokens.anchors->boxes, truths,
                                     least_half_side);
        });
    const Matches of_queries = match_images(
        host[2], host[3], targets, [&](const Candidates& candidates, const auto& truths) {
            return match_one_to_many(candidates, candidates.boxes, truths, least_half_side);
        });
    const Assignment token_pairs(of_tokens, tokens.logits);
    const Assignment query_pairs(of_queries, queries.logits);
    return loss_of(
        {weighted_loss(tokens.logits, decoder.token_boxes(output.tokens, token_pairs.rows),
                       token_pairs),
         weighted_loss(queries.logits, matched_boxes(queries, query_pairs), query_pairs)},
        {total_weight(of_tokens, targets.size()), total_weight(of_queries, targets.size())});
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
    const DecoderOutput output = network.forward(images, pass, denoising ? &*denoising : nullptr);
    constexpr double least_half_side = 6; // pixels
    return config.distinct_queries
               ? one_to_many_loss(network.decoder(), output, targets,
                                  least_half_side / static_cast<double>(images.size(1)))
               : one_to_one_loss(output, targets, denoising ? denoising->groups : 0);
}

} // namespace fvrt
