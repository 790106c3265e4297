#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fvrt {

struct DecoderConfig {
    int64_t width = 256;
    int64_t heads = 8;
    int64_t hidden = 1024; ///< of the feed-forward part
    int64_t layers = 3;
    int64_t points = 4;
    bool denoising = true;
    /// Selection is trained one-to-many and picks queries that do not overlap; each layer then
    /// corrects the selection's class logits. Anchors are sized in cells.
    bool distinct_queries = false;
};

struct NetworkConfig {
    std::vector<int64_t> backbone_widths; ///< P1 to P5
    std::vector<int64_t> blocks;          ///< P2 to P5
    int64_t sppf_width = 0;
    std::vector<int64_t> encoder_widths; ///< finest level first, ending with P5
    /// Narrow ODSS blocks, convolutional encoder nodes and a narrow CARAFE.
    bool slim = false;
    DecoderConfig decoder = {};
};

/// Throws std::invalid_argument for a name that modelNames() lacks.
NetworkConfig network_config(const std::string& model);

} // namespace fvrt
