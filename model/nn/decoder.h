#pragma once

#include "dataset/core/box.h"
#include "model/nn/decoder_layer.h"

namespace fvrt {

/// Class logits [..., C] and boxes [..., 4] as centre x, centre y, width, height from 0 to 1.
struct Predictions {
    Tensor logits;
    Tensor boxes;
};

/// The rows of an [N, 4] tensor of centres and sizes.
std::vector<Box> boxes_of(const Tensor& boxes);
Tensor tensor_of(const std::vector<Box>& boxes);

/// Noisy copies of the true boxes, which the decoder learns to repair or reject.
struct DenoisingQueries {
    Tensor labels; ///< [B, N]; the class count marks padding
    Tensor boxes;  ///< [B, N, 4]
    int64_t groups = 0;
};

/// Every token as seen by the selection heads.
struct Tokens {
    Tensor features;         ///< [B, S, width]
    Tensor anchors;          ///< [S, 4] as logits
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

    Tensor token_features(const Tensor& tokens, Pass& pass) const;
    Selection select_best(const Memory& memory, Pass& pass) const;
    Selection select_distinct(const Memory& memory, Pass& pass, Tokens& tokens) const;

    DecoderConfig m_config;
    int64_t m_queries;
    std::vector<LayerPtr> m_inputs;
    LayerPtr m_token_projection, m_token_norm, m_token_scores, m_token_boxes, m_position;
    std::vector<std::shared_ptr<DecoderLayer>> m_layers;
    std::vector<LayerPtr> m_class_heads, m_box_heads;
    Tensor m_label_embedding;
};

} // namespace fvrt
