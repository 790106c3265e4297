#include "model/nn/decoder.h"

#include "model/ops/ops.h"

namespace fvrt {
namespace {

constexpr double prior_logit = -4.595; // a score of 0.01
constexpr int64_t candidates_per_query = 3;
constexpr double distinct_iou = 0.6;

Tensor inverse_sigmoid(const Tensor& x) {
    return (x.clamp_min(1e-5) / (1 - x).clamp_min(1e-5)).log();
}

/// source [B, S, N] and index [B, K] give [B, K, N].
Tensor take_rows(const Tensor& source, const Tensor& index) {
    return source.gather(1, index.unsqueeze(2).expand({-1, -1, source.size(2)}));
}

/// Of candidates [B, K, 4], best first, the positions of `count` to keep. One that overlaps a
/// better candidate goes to the back of the queue.
Tensor distinct_positions(const Tensor& candidates, int64_t count) {
    const int64_t size = candidates.size(1);
    const Tensor queue =
        at::arange(size, candidates.options()).add(ops::overlapped(candidates, distinct_iou), size);
    return std::get<1>(queue.topk(count, 1, /*largest=*/false));
}

/// Denoising queries come first. They see their own group and the ordinary queries, which see
/// only each other.
Tensor denoising_mask(const DenoisingQueries& denoising, int64_t ordinary) {
    const int64_t noisy = denoising.labels.size(1);
    const Tensor position = at::arange(noisy + ordinary, denoising.labels.options());
    const Tensor group = position.div(noisy / denoising.groups, "floor");
    return (group.unsqueeze(1) == group).logical_or(position >= noisy);
}

} // namespace

Decoder::Decoder(const DecoderConfig& config, const std::vector<int64_t>& level_widths,
                 int64_t classes, int64_t queries)
    : m_config(config), m_queries(queries), m_anchors(config.distinct_queries) {
    const int64_t width = config.width;
    const auto box_head = [&](const std::string& name) {
        auto head = add<Mlp>(name, std::vector<int64_t>{width, width, width, 4});
        head->last().init_constant(at::zeros({4}));
        return head;
    };
    const auto class_head = [&](const std::string& name, bool residual) {
        auto head = add<Linear>(name, width, classes);
        if (residual)
            head->init_constant(at::zeros({classes}));
        else
            head->init_bias(prior_logit);
        return head;
    };
    for (const int64_t level_width : level_widths)
        append<ConvNorm>(m_inputs, "input", ConvShape{level_width, width}, Activation::None,
                         config.norm_eps);
    m_token_projection = add<Linear>("token_projection", width, width);
    m_token_norm = add<LayerNorm>("token_norm", width);
    m_token_scores = class_head("class_head_tokens", false);
    m_token_boxes = box_head("box_head_tokens");
    m_position = add<Mlp>("position", std::vector<int64_t>{4, 2 * width, width});
    for (int64_t i = 0; i < config.layers; ++i) {
        append<DecoderLayer>(m_layers, "layer", config, std::ssize(level_widths));
        m_class_heads.push_back(
            class_head("class_head_" + std::to_string(i), config.distinct_queries));
        m_box_heads.push_back(box_head("box_head_" + std::to_string(i)));
    }
    if (config.denoising) {
        Tensor embedding = at::randn({classes + 1, width});
        embedding[classes].zero_();
        m_label_embedding = register_parameter("class_embedding", embedding);
    }
}

// Everything ahead of the LayerNorm is affine in a token's narrow features x. So the variance
// that it divides by is a quadratic form of x, and the logits are an affine map of x over its root.
Tensor Decoder::token_ranks(const Memory& memory, const Anchors& anchors, Pass& pass) const {
    const at::NoGradGuard no_grad;
    const Tensor& head = m_token_scores->weight();
    const Tensors shared = pass.derived(&m_token_scores, [&] {
        const Tensor projected = memory.through(*m_token_projection);
        const Tensor blank = m_token_norm->forward(m_token_projection->bias(), pass);
        return Tensors{projected - projected.mean(0), head * m_token_norm->weight(),
                       at::addmv(m_token_scores->bias(), head, m_token_norm->bias()),
                       at::addmv(m_token_scores->bias(), head, blank).max()};
    });
    Tensors ranks;
    for (size_t level = 0; level < memory.maps.size(); ++level) {
        const Tensors form = pass.derived(&m_inputs[level], [&] {
            const auto [matrix, shift] = memory.level_part(shared[0], level);
            const int64_t width = matrix.size(0);
            return Tensors{matrix.t().mm(matrix) / width, matrix.t().mv(shift) * 2 / width,
                           shift.square().mean() + m_token_norm->eps(), shared[1].mm(matrix),
                           shared[1].mv(shift)};
        });
        const Tensor x = memory.maps[level].flatten(1, 2).to(at::kFloat);
        const Tensor variance = ops::linear(x, form[0], form[1]).mul_(x).sum(2, true).add_(form[2]);
        const Tensor scale = variance.clamp_min_(m_token_norm->eps()).rsqrt_();
        ranks.push_back(at::addcmul(shared[2], ops::linear(x, form[3], form[4]), scale).amax(2));
    }
    return at::where(anchors.valid, at::cat(ranks, 1), shared[3]);
}

Decoder::Selection Decoder::select_best(const Memory& memory, const Anchors& anchors,
                                        Pass& pass) const {
    const Tensor ranks = token_ranks(memory, anchors, pass);
    const Tensor chosen = std::get<1>(ranks.topk(std::min(m_queries, ranks.size(1))));
    pass.multiply_adds += (ranks.numel() - chosen.numel()) *
                          (m_token_projection->weight().numel() + m_token_scores->weight().numel());

    // A token is its level's sample at its anchor's centre; an invalid one is zero.
    const Tensor levels = anchors.levels.index({chosen}).unsqueeze(2);
    const Tensor centres = anchors.centres.index({chosen}).unsqueeze(2).unsqueeze(2);
    const Tensor narrow = ops::deformable_sample(centres.expand({-1, -1, 1, levels.size(3), 2}),
                                                 levels, memory.maps)[0];
    const Tensor lift = pass.derived(
        &m_token_projection, [&] { return Tensors{memory.lift.to(narrow.scalar_type())}; })[0];
    const Tensor content =
        m_token_norm->forward(m_token_projection->forward(ops::linear(narrow, lift), pass), pass);
    return {content, m_token_scores->forward(content.to(at::kFloat), pass),
            m_token_boxes->forward_precisely(content, pass) + anchors.logits.index({chosen})};
}

Decoder::Selection Decoder::select_distinct(const Memory& memory, Pass& pass,
                                            Tokens& tokens) const {
    const Tensors parts = pass.derived(&m_token_projection, [&] {
        const Tensor projected = memory.through(*m_token_projection).to(memory.type());
        Tensors result;
        for (size_t level = 0; level < memory.maps.size(); ++level) {
            const auto [matrix, shift] = memory.level_part(projected, level);
            result.insert(result.end(), {matrix.contiguous(), shift.contiguous()});
        }
        return result;
    });
    Tensors projected;
    for (size_t level = 0; level < memory.maps.size(); ++level)
        projected.push_back(
            ops::linear(memory.maps[level].flatten(1, 2), parts[2 * level], parts[2 * level + 1]));
    pass.multiply_adds += memory.token_count() * m_token_projection->weight().numel();
    tokens.features = m_token_norm->forward(at::cat(projected, 1), pass);
    const Tensor logits = m_token_scores->forward(tokens.features.to(at::kFloat), pass);

    const at::NoGradGuard no_grad;
    const Tensor& anchors = tokens.anchors->logits;
    const int64_t count = std::min(m_queries, logits.size(1));
    const Tensor best =
        std::get<1>(logits.amax(2).topk(std::min(candidates_per_query * count, logits.size(1))));
    Tensor box_logits;
    if (pass.training) {
        box_logits = m_token_boxes->forward_precisely(tokens.features, pass) + anchors;
        tokens.predictions = {logits, box_logits.sigmoid()};
        box_logits = take_rows(box_logits, best);
    } else {
        box_logits = m_token_boxes->forward_precisely(take_rows(tokens.features, best), pass) +
                     anchors.index({best});
    }
    const Tensor kept = distinct_positions(box_logits.sigmoid(), count);
    const Tensor chosen = best.gather(1, kept);
    return {take_rows(tokens.features, chosen), take_rows(logits, chosen),
            take_rows(box_logits, kept)};
}

Tensor Decoder::token_boxes(const Tokens& tokens, const Tensor& rows) const {
    Pass pass;
    const Tensor& anchors = tokens.anchors->logits;
    const Tensor features = tokens.features.flatten(0, 1).index_select(0, rows);
    return (m_token_boxes->forward_precisely(features, pass) +
            anchors.index_select(0, rows.remainder(anchors.size(0))))
        .sigmoid();
}

DecoderOutput Decoder::forward(const Tensors& levels, Pass& pass,
                               const DenoisingQueries* denoising) const {
    const Memory memory(levels, m_inputs, pass);
    DecoderOutput output;
    output.tokens.anchors = m_anchors.get(levels);
    const Selection selection = m_config.distinct_queries
                                    ? select_distinct(memory, pass, output.tokens)
                                    : select_best(memory, *output.tokens.anchors, pass);
    output.selected = {selection.logits, selection.box_logits.sigmoid()};

    Tensor x = selection.content.detach();
    Tensor boxes = output.selected.boxes.detach();
    const int64_t ordinary = x.size(1);
    std::optional<Tensor> mask;
    if (denoising != nullptr) {
        const int64_t padding = m_label_embedding.size(0) - 1;
        x = at::cat(
            {at::embedding(m_label_embedding, denoising->labels, padding).to(memory.type()), x}, 1);
        boxes = at::cat({denoising->boxes, boxes}, 1);
        mask = denoising_mask(*denoising, ordinary);
    }
    const int64_t noisy = x.size(1) - ordinary;

    Tensor previous = boxes; // with gradient: a layer's box loss also trains the head before it
    for (size_t i = 0; i < m_layers.size(); ++i) {
        const Tensor position = m_position->forward(boxes.to(memory.type()), pass);
        x = m_layers[i]->forward(x, position, boxes, memory, mask, pass);
        const Tensor delta = m_box_heads[i]->forward_precisely(x, pass);
        const Tensor refined = (delta + inverse_sigmoid(boxes)).sigmoid();
        if (pass.training || i + 1 == m_layers.size()) {
            Tensor logits = m_class_heads[i]->forward(x.to(at::kFloat), pass);
            if (m_config.distinct_queries)
                logits = logits + selection.logits;
            const Tensor scored =
                pass.training && i > 0 ? (delta + inverse_sigmoid(previous)).sigmoid() : refined;
            output.layers.push_back({logits.slice(1, noisy), scored.slice(1, noisy)});
            if (noisy > 0)
                output.denoised.push_back({logits.slice(1, 0, noisy), scored.slice(1, 0, noisy)});
        }
        previous = refined;
        boxes = refined.detach();
    }
    return output;
}

} // namespace fvrt
