#pragma once

#include "model/nn/anchors.h"
#include "model/nn/decoder_layer.h"

namespace fvrt {

/// In float32: class logits [..., C] and boxes [..., 4] as centre x, centre y, width, height from 0
/// to 1.
struct Predictions {
    Tensor logits;
    Tensor boxes;
};

/// Noisy copies of the true boxes, which the decoder learns to repair or reject.
struct DenoisingQueries {
    Tensor labels; ///< [B, N]; the class count marks padding
    Tensor boxes;  ///< [B, N, 4]
    int64_t groups = 0;
};

/// Every token as seen by the selection heads.
struct Tokens {
    Tensor features; ///< [B, S, width]
    std::shared_ptr<const Anchors> anchors;
    Predictions predictions; ///< the boxes carry no gradient
};

struct DecoderOutput {
    std::vector<Predictions> layers;
    std::vector<Predictions> denoised; ///< per layer, when denoising queries were given
    Predictions selected;              ///< the selection heads on the chosen tokens
    Tokens tokens;                     ///< with distinct queries, in training
};

/// RT-DETR's decoder: picks queries among the encoder's tokens and refines their boxes.
class Decoder : public Module {
public:
    Decoder(const DecoderConfig& config, const std::vector<int64_t>& level_widths, int64_t classes,
            int64_t queries);

    DecoderOutput forward(const std::vector<Tensor>& levels, Pass& pass,
                          const DenoisingQueries* denoising) const;

    /// The selection's boxes, with gradient, for `rows` of the tokens of the whole batch.
    Tensor token_boxes(const Tokens& tokens, const Tensor& rows) const;

private:
    struct Selection {
        Tensor content;
        Tensor logits;
        Tensor box_logits;
    };

    Tensor token_ranks(const Memory& memory, const Anchors& anchors, Pass& pass) const;
    Selection select_best(const Memory& memory, const Anchors& anchors, Pass& pass) const;
    Selection select_distinct(const Memory& memory, Pass& pass, Tokens& tokens) const;

    DecoderConfig m_config;
    int64_t m_queries;
    mutable AnchorCache m_anchors;
    std::vector<std::shared_ptr<ConvNorm>> m_inputs;
    std::shared_ptr<Linear> m_token_projection;
    std::shared_ptr<LayerNorm> m_token_norm;
    std::shared_ptr<Linear> m_token_scores;
    std::shared_ptr<Mlp> m_token_boxes;
    LayerPtr m_position;
    std::vector<std::shared_ptr<DecoderLayer>> m_layers;
    std::vector<LayerPtr> m_class_heads;
    std::vector<std::shared_ptr<Mlp>> m_box_heads;
    Tensor m_label_embedding;
};

} // namespace fvrt
