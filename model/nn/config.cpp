#include "model/nn/config.h"

#include "dataset/core/models.h"

#include <map>

namespace fvrt {
namespace {

/// The widths that go with one of the paper's three sizes.
struct Size {
    std::vector<int64_t> mdff;
    std::vector<int64_t> pyramid; ///< P3 to P5
    int64_t scans = 1;
};

struct KnownBackbone {
    BackboneConfig config;
    Size size = {};
    int64_t decoder_layers = 3; ///< in RT-DETR
};

const KnownBackbone& known_backbone(const std::string& name) {
    using enum BackboneConfig::Kind;
    static const Size t{{16, 32, 64, 128, 640}, {64, 128, 256}};
    static const Size b{{32, 64, 128, 256, 640}, {128, 256, 512}};
    static const Size l{{96, 128, 128, 192, 320}, {192, 384, 576}, 2};
    static const std::vector<int64_t> basic{64, 64, 128, 256, 512};
    static const std::vector<int64_t> wide{64, 256, 512, 1024, 2048};
    static const std::map<std::string, KnownBackbone> table{
        {"dinov2-s", {{DinoAdapter, {16, 32, 64, 128, 128}}, {{}, {64, 96, 128}}}},
        {"mobilenet-v4", {{MobileNet, {32, 32, 64, 96, 960}}, {{}, {64, 96, 128}}}},
        {"mamba-n", {{SlimMamba, {16, 32, 48, 96, 128}, {0, 1, 1, 1}, 160}, {{}, {48, 96, 128}}}},
        {"mamba-t", {{Mamba, {16, 32, 64, 128, 256}, {1, 1, 3, 1}, 256}, t}},
        {"mamba-b", {{Mamba, {32, 64, 128, 256, 512}, {1, 1, 3, 1}, 512}, b}},
        {"mamba-l", {{Mamba, {48, 96, 192, 384, 576}, {2, 2, 6, 2}, 576}, l}},
        {"resnet-18", {{ResNet, basic, {2, 2, 2, 2}}, t, 3}},
        {"resnet-34", {{ResNet, basic, {3, 4, 6, 3}}, t, 4}},
        {"resnet-50", {{BottleneckResNet, wide, {3, 4, 6, 3}}, b, 6}},
        {"resnet-101", {{BottleneckResNet, wide, {3, 4, 23, 3}}, l, 6}}};
    return table.at(name);
}

NetworkConfig hybrid_network(const std::string& name, const KnownBackbone& backbone) {
    const int64_t width = name == "resnet-101" ? 384 : 256;
    const bool wide = backbone.config.kind == BackboneConfig::Kind::BottleneckResNet;
    return {backbone.config,
            {.kind = EncoderConfig::Kind::Hybrid,
             .widths = {width, width, width},
             .inner = wide ? width : width / 2,
             .hidden = width == 384 ? 2048 : 1024},
            {.layers = backbone.decoder_layers, .norm_eps = published_norm_eps}};
}

} // namespace

NetworkConfig network_config(const std::string& model) {
    using enum EncoderConfig::Kind;
    const ModelSpec spec = modelSpec(model);
    const KnownBackbone& backbone = known_backbone(spec.backbone);
    const Size& size = backbone.size;
    if (spec.small())
        return {backbone.config,
                {Slim, size.pyramid},
                {.width = 128,
                 .heads = 4,
                 .hidden = 256,
                 .layers = 2,
                 .denoising = false,
                 .distinct_queries = true}};
    if (spec.encoder == "hybrid")
        return hybrid_network(spec.backbone, backbone);
    if (spec.encoder == "mdff")
        return {backbone.config, {Mdff, size.mdff}};
    if (spec.encoder == "pa-fpn")
        return {backbone.config, {PaFpn, size.pyramid, size.scans}};
    return {backbone.config,
            {spec.encoder == "bi-fpn" ? BiFpn : HsFpn, std::vector<int64_t>(3, size.pyramid[1]),
             size.scans}};
}

} // namespace fvrt
