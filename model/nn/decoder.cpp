#include "model/nn/decoder.h"

namespace fvrt {
namespace {

constexpr double prior_logit = -4.595; // a score of 0.01
constexpr int64_t candidates_per_query = 3;
constexpr double distinct_iou = 0.6;

Tensor inverse_sigmoid(const Tensor& x) {
    return (x.clamp_min(1e-5) / (1 - x).clamp_min(1e-5)).log();
}

/// [S, 4] centres and sizes. `side(level, cells)` gives an anchor's extent along one axis.
template <typename Side>
Tensor anchor_boxes(const Memory& memory, const Side& side) {
    Tensor anchors = at::empty({memory.tokens.size(1), 4});
    auto* out = anchors.data_ptr<float>();
    for (size_t level = 0; 2 * level < memory.level_sizes.size(); ++level) {
        const int64_t rows = memory.level_sizes[2 * level];
        const int64_t columns = memory.level_sizes[2 * level + 1];
        for (int64_t y = 0; y < rows; ++y) {
            for (int64_t x = 0; x < columns; ++x) {
                *out++ = (static_cast<float>(x) + 0.5F) / static_cast<float>(columns);
                *out++ = (static_cast<float>(y) + 0.5F) / static_cast<float>(rows);
                *out++ = side(level, columns);
                *out++ = side(level, rows);
            }
        }
    }
    return anchors.to(memory.tokens.device());
}

/// source [B, S, N] and index [B, K] give [B, K, N].
Tensor take_rows(const Tensor& source, const Tensor& index) {
    return source.gather(1, index.unsqueeze(2).expand({-1, -1, source.size(2)}));
}

/// Of candidates [B, K, 4], best first, the positions of `count` to keep. One that overlaps a
/// better candidate goes to the back of the queue.
Tensor distinct_positions(const Tensor& candidates, int64_t count) {
    std::vector<int64_t> kept;
    for (int64_t image = 0; image < candidates.size(0); ++image) {
        const std::vector<Box> boxes = boxes_of(candidates[image]);
        std::vector<int64_t> order(boxes.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_partition(order.begin(), order.end(), [&](int64_t i) {
            return std::none_of(boxes.begin(), boxes.begin() + i, [&](const Box& better) {
                return iou(better, boxes[i]) > distinct_iou;
            });
        });
        kept.insert(kept.end(), order.begin(), order.begin() + count);
    }
    return at::tensor(kept).view({-1, count}).to(candidates.device());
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

std::vector<Box> boxes_of(const Tensor& boxes) {
    const Tensor host = boxes.detach().cpu();
    const auto b = host.accessor<float, 2>();
    std::vector<Box> result(host.size(0));
    for (int64_t i = 0; i < host.size(0); ++i)
        result[i] = Box::fromCentre(b[i][0], b[i][1], b[i][2], b[i][3]);
    return result;
}

Tensor tensor_of(const std::vector<Box>& boxes) {
    std::vector<double> values;
    for (const Box& box : boxes)
        values.insert(values.end(), {box.centreX(), box.centreY(), box.width(), box.height()});
    return at::tensor(values, at::kFloat).view({std::ssize(boxes), 4});
}

Decoder::Decoder(const DecoderConfig& config, const std::vector<int64_t>& level_widths,
                 int64_t classes, int64_t queries)
    : m_config(config), m_queries(queries) {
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
        append<ConvNorm>(m_inputs, "input", ConvShape{level_width, width}, Activation::None);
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

Tensor Decoder::token_features(const Tensor& tokens, Pass& pass) const {
    return m_token_norm->forward(m_token_projection->forward(tokens, pass), pass);
}

Decoder::Selection Decoder::select_best(const Memory& memory, Pass& pass) const {
    const Tensor anchors = anchor_boxes(
        memory, [](size_t level, int64_t) { return 0.05F * static_cast<float>(1U << level); });
    const Tensor valid = (anchors > 0.01).logical_and(anchors < 0.99).all(1, true);
    Tensor chosen;
    {
        // Ranking needs no gradient; the chosen few are computed again below.
        const at::NoGradGuard no_grad;
        const Tensor logits =
            m_token_scores->forward(token_features(memory.tokens * valid, pass), pass);
        chosen = std::get<1>(logits.amax(2).topk(std::min(m_queries, logits.size(1))));
    }
    Pass repeated;
    const Tensor chosen_valid = valid.index({chosen});
    const Tensor content =
        token_features(take_rows(memory.tokens, chosen) * chosen_valid, repeated);
    const Tensor anchor_logits =
        at::where(chosen_valid, anchors.index({chosen}).logit(), std::numeric_limits<float>::max());
    return {content, m_token_scores->forward(content, repeated),
            m_token_boxes->forward(content, pass) + anchor_logits};
}

Decoder::Selection Decoder::select_distinct(const Memory& memory, Pass& pass,
                                            Tokens& tokens) const {
    tokens.anchors = anchor_boxes(memory, [](size_t, int64_t cells) {
                         return std::min(3.2F / static_cast<float>(cells), 0.9F);
                     }).logit();
    tokens.features = token_features(memory.tokens, pass);
    const Tensor logits = m_token_scores->forward(tokens.features, pass);

    const at::NoGradGuard no_grad;
    const int64_t count = std::min(m_queries, logits.size(1));
    const Tensor best =
        std::get<1>(logits.amax(2).topk(std::min(candidates_per_query * count, logits.size(1))));
    Tensor box_logits;
    if (pass.training) {
        box_logits = m_token_boxes->forward(tokens.features, pass) + tokens.anchors;
        tokens.predictions = {logits, box_logits.sigmoid()};
        box_logits = take_rows(box_logits, best);
    } else {
        box_logits = m_token_boxes->forward(take_rows(tokens.features, best), pass) +
                     tokens.anchors.index({best});
    }
    const Tensor kept = distinct_positions(box_logits.sigmoid(), count);
    const Tensor chosen = best.gather(1, kept);
    return {take_rows(tokens.features, chosen), take_rows(logits, chosen),
            take_rows(box_logits, kept)};
}

Tensor Decoder::token_boxes(const Tokens& tokens, const Tensor& rows) const {
    Pass pass;
    const Tensor features = tokens.features.flatten(0, 1).index_select(0, rows);
    const Tensor anchors = tokens.anchors.index_select(0, rows.remainder(tokens.anchors.size(0)));
    return (m_token_boxes->forward(features, pass) + anchors).sigmoid();
}

DecoderOutput Decoder::forward(const std::vector<Tensor>& levels, Pass& pass,
                               const DenoisingQueries* denoising) const {
    Memory memory;
    {
        std::vector<Tensor> projected;
        for (size_t i = 0; i < levels.size(); ++i) {
            projected.push_back(m_inputs[i]->forward(levels[i], pass).flatten(1, 2));
            memory.level_sizes.insert(memory.level_sizes.end(),
                                      {levels[i].size(1), levels[i].size(2)});
        }
        memory.tokens = at::cat(projected, 1);
    }

    DecoderOutput output;
    const Selection selection = m_config.distinct_queries
                                    ? select_distinct(memory, pass, output.tokens)
                                    : select_best(memory, pass);
    output.selected = {selection.logits, selection.box_logits.sigmoid()};

    Tensor x = selection.content.detach();
    Tensor boxes = output.selected.boxes.detach();
    const int64_t ordinary = x.size(1);
    std::optional<Tensor> mask;
    if (denoising != nullptr) {
        const int64_t padding = m_label_embedding.size(0) - 1;
        x = at::cat({at::embedding(m_label_embedding, denoising->labels, padding), x}, 1);
        boxes = at::cat({denoising->boxes, boxes}, 1);
        mask = denoising_mask(*denoising, ordinary);
    }
    const int64_t noisy = x.size(1) - ordinary;

    Tensor previous = boxes; // with gradient: a layer's box loss also trains the head before it
    for (size_t i = 0; i < m_layers.size(); ++i) {
        x = m_layers[i]->forward(x, m_position->forward(boxes, pass), boxes, memory, mask, pass);
        const Tensor delta = m_box_heads[i]->forward(x, pass);
        const Tensor refined = (delta + inverse_sigmoid(boxes)).sigmoid();
        if (pass.training || i + 1 == m_layers.size()) {
            Tensor logits = m_class_heads[i]->forward(x, pass);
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
