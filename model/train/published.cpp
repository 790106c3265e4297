#include "model/train/published.h"

#include "dataset/core/files.h"
#include "dataset/core/json.h"

#include <regex>

namespace fvrt {
namespace {

/// Patterns and their replacements, all applied in order.
using Rules = std::vector<std::pair<const char*, const char*>>;

constexpr size_t longest_name = 200;

Rules mobilenet_rules() {
    return {{R"(^conv_stem\.)", "backbone.stem.conv."},
            {R"(^bn1\.)", "backbone.stem.bn."},
            {R"(^blocks\.(\d+)\.(\d+))", "backbone.stage$1_$2"},
            {R"(\.bn1\.)", ".bn."}};
}

Rules dino_rules() {
    return {{R"(^embeddings\.cls_token)", "class_token"},
            {R"(^embeddings\.position_embeddings)", "positions"},
            {R"(^embeddings\.patch_embeddings\.projection)", "patches"},
            {R"(^layernorm\.)", "norm."},
            {R"(^encoder\.layer\.)", "layer_"},
            {R"(attention\.attention\.)", ""},
            {R"(attention\.output\.dense)", "out"},
            {R"(layer_scale(\d)\.lambda1)", "gain$1"},
            {R"(mlp\.fc1)", "expand"},
            {R"(mlp\.fc2)", "reduce"},
            {"^.+", "dino.$&"}};
}

// `transformers` has spelt some names in two ways.
Rules rt_detr_rules() {
    return {{R"(^model\.)", ""},
            {R"(^backbone\.model\.embedder\.embedder\.)", "backbone.stem_"},
            {R"(^backbone\.model\.encoder\.stages\.(\d+)\.layers\.)", "backbone.stage$1_"},
            {R"(shortcut\.1\.)", "shortcut."},
            {R"(\.layer\.)", ".layer_"},
            {R"(\.convolution\.)", ".conv."},
            {R"(\.(normalization|norm)\.)", ".bn."},
            {R"(^(encoder|decoder)_input_proj\.(\d+)\.0\.)", "$1.input_$2.conv."},
            {R"(^(encoder|decoder)_input_proj\.(\d+)\.1\.)", "$1.input_$2.bn."},
            {R"(^encoder\.(encoder|aifi)\.0\.layers\.0\.)", "encoder.attention."},
            {R"(attention\.(mlp\.)?fc1)", "attention.expand"},
            {R"(attention\.(mlp\.)?fc2)", "attention.reduce"},
            {R"(lateral_convs\.)", "lateral_"},
            {R"(downsample_convs\.)", "downsample_"},
            {R"(fpn_blocks\.)", "top_down_"},
            {R"(pan_blocks\.)", "bottom_up_"},
            {R"(bottlenecks\.)", "block_"},
            {R"(^enc_output\.0)", "decoder.token_projection"},
            {R"(^enc_output\.1)", "decoder.token_norm"},
            {"^enc_score_head", "decoder.class_head_tokens"},
            {"^enc_bbox_head", "decoder.box_head_tokens"},
            {R"(^denoising_class_embed\.weight)", "decoder.class_embedding"},
            {R"(^(decoder\.)?class_embed\.)", "decoder.class_head_"},
            {R"(^(decoder\.)?bbox_embed\.)", "decoder.box_head_"},
            {"query_pos_head", "position"},
            {R"(\.layers\.)", ".layer_"},
            {R"(self_attn\.q_proj)", "query"},
            {R"(self_attn\.k_proj)", "key"},
            {R"(self_attn\.v_proj)", "value"},
            {R"(self_attn\.(out|o)_proj)", "self_out"},
            {"self_attn_layer_norm", "self_norm"},
            {R"(encoder_attn\.sampling_offsets)", "sampling_offsets"},
            {R"(encoder_attn\.attention_weights)", "sampling_weights"},
            {R"(encoder_attn\.value_proj)", "memory_value"},
            {R"(encoder_attn\.output_proj)", "cross_out"},
            {"encoder_attn_layer_norm", "cross_norm"},
            {R"((mlp\.)?fc1)", "feed_forward.layer_0"},
            {R"((mlp\.)?fc2)", "feed_forward.layer_1"},
            {"final_layer_norm", "final_norm"}};
}

NamedTensors renamed(const NamedTensors& tensors, const Rules& rules) {
    const auto patterns = c10::fmap(rules, [](const auto& rule) { return std::regex(rule.first); });
    NamedTensors result;
    for (const auto& [original, tensor] : tensors) {
        std::string name = original.substr(0, longest_name);
        for (size_t i = 0; i < rules.size(); ++i)
            name = std::regex_replace(name, patterns[i], rules[i].second);
        result[name] = tensor;
    }
    return result;
}

/// Settings that change the mathematics but no tensor's shape. A config may leave them out.
void require_usual(const Json& config, const Json& usual) {
    for (const auto& [key, value] : usual.items())
        if (config.contains(key) && config[key] != value)
            throw std::runtime_error(key + " is " + config[key].dump() + ", and only " +
                                     value.dump() + " is supported");
}

ModelCard rt_detr_card(const Json& config) {
    require_usual(config, {{"decoder_method", "default"},
                           {"decoder_offset_scale", 0.5},
                           {"normalize_before", false},
                           {"learn_initial_query", false},
                           {"with_box_refine", true},
                           {"activation_function", "silu"},
                           {"encoder_activation_function", "gelu"},
                           {"decoder_activation_function", "relu"},
                           {"encoder_attention_heads", 8},
                           {"decoder_attention_heads", 8},
                           {"encoder_layers", 1},
                           {"positional_encoding_temperature", 10000},
                           {"use_focal_loss", true}});
    // What a config leaves out is as in R50.
    const Json backbone = config.value("backbone_config", Json::object());
    require_usual(backbone, {{"downsample_in_bottleneck", false},
                             {"downsample_in_first_stage", false},
                             {"hidden_act", "relu"}});
    const bool basic = backbone.value("layer_type", "bottleneck") == "basic";
    const int depth = backbone.value("depths", std::vector{3, 4, 6, 3}).at(2);
    ModelCard card{basic ? (depth == 2 ? "rt-detr-r18" : "rt-detr-r34")
                         : (depth == 6 ? "rt-detr-r50" : "rt-detr-r101"),
                   {},
                   640,
                   config.value("num_queries", 300)};
    require_usual(config, {{"decoder_layers", network_config(card.model).decoder.layers}});
    const Json labels = config.value("id2label", Json{{"0", "LABEL_0"}, {"1", "LABEL_1"}});
    for (size_t id = 0; id < labels.size(); ++id)
        card.classes.push_back(labels.at(std::to_string(id)));
    return card;
}

ModelCard card_of(const Json& config) {
    const std::string kind =
        config.value("model_type", config.value("architecture", "of an unnamed kind"));
    if (kind == "mobilenetv4_conv_small")
        return {"mobile-detr", {}, 0, 0};
    if (kind == "dinov2") {
        require_usual(config, {{"hidden_size", 384},
                               {"num_hidden_layers", 12},
                               {"num_attention_heads", 6},
                               {"hidden_act", "gelu"},
                               {"layer_norm_eps", 1e-6}});
        return {"dinov2-detr", {}, 0, 0};
    }
    if (kind == "rt_detr" || kind == "rt_detr_v2")
        return rt_detr_card(config);
    throw std::runtime_error("the model is " + kind +
                             ", not RT-DETR, DINOv2 or mobilenetv4_conv_small");
}

} // namespace

TensorFile read_published(const std::filesystem::path& folder) {
    const std::filesystem::path config = folder / "config.json";
    const std::string text = readFile(config, std::uintmax_t{16} << 20);
    const ModelCard card = naming(config, [&] { return card_of(parseJson(text)); });
    const NamedTensors tensors = read_safetensors(folder / "model.safetensors").tensors;
    const auto rules = card.model == "mobile-detr"   ? mobilenet_rules
                       : card.model == "dinov2-detr" ? dino_rules
                                                     : rt_detr_rules;
    return {renamed(tensors, rules()), {{"card", cardLine(card)}}};
}

} // namespace fvrt
