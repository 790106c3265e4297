#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fvrt {

/// BatchNorm's eps in networks whose weights others published, and in ours.
constexpr double published_norm_eps = 1e-5;
constexpr double own_norm_eps = 1e-3;

struct DecoderConfig {
    int64_t width = 256;
    int64_t heads = 8;
    int64_t hidden = 1024; ///< of the feed-forward part
    int64_t layers = 3;
    int64_t points = 4;
    bool denoising = true;
    /// Selection prefers queries that do not overlap, and each layer corrects its class logits. All
    /// are trained one-to-many, so repeats must be dropped afterwards. Anchors are sized in cells.
    bool distinct_queries = false;
    double norm_eps = own_norm_eps;
};

struct BackboneConfig {
    enum class Kind { Mamba, SlimMamba, ResNet, BottleneckResNet, MobileNet, DinoAdapter };

    Kind kind = Kind::Mamba;
    std::vector<int64_t> widths;      ///< of its outputs, P1 to P5
    std::vector<int64_t> blocks = {}; ///< P2 to P5
    int64_t last_stage_width = 0;     ///< Mamba's, ahead of the SPPF
};

struct EncoderConfig {
    enum class Kind { Mdff, Slim, PaFpn, BiFpn, HsFpn, Hybrid };

    Kind kind = Kind::Mdff;
    std::vector<int64_t> widths; ///< of its outputs, finest level first, ending with P5
    int64_t scans = 1;           ///< chained in each ODSS node
    int64_t inner = 0;           ///< the hybrid encoder's width inside a node
    int64_t hidden = 0;          ///< and of its feed-forward part
};

struct NetworkConfig {
    BackboneConfig backbone;
    EncoderConfig encoder;
    DecoderConfig decoder = {};
};

/// Throws std::invalid_argument for a name that modelSpec() refuses.
NetworkConfig network_config(const std::string& model);

} // namespace fvrt
