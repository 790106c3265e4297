#include "model/nn/config.h"

#include <stdexcept>

namespace fvrt {

NetworkConfig network_config(const std::string& model) {
    if (model == "fvrt-detr-t")
        return {{16, 32, 64, 128, 256}, {1, 1, 3, 1}, 256, {16, 32, 64, 128, 640}};
    if (model == "fvrt-detr-b")
        return {{32, 64, 128, 256, 512}, {1, 1, 3, 1}, 512, {32, 64, 128, 256, 640}};
    if (model == "fvrt-detr-l")
        return {{48, 96, 192, 384, 576}, {2, 2, 6, 2}, 576, {96, 128, 128, 192, 320}};
    if (model == "fvrt-detr-n") {
        const DecoderConfig decoder{.width = 128,
                                    .heads = 4,
                                    .hidden = 256,
                                    .layers = 2,
                                    .denoising = false,
                                    .distinct_queries = true};
        return {{16, 32, 48, 96, 160}, {0, 1, 1, 1}, 128, {48, 96, 128}, true, decoder};
    }
    throw std::invalid_argument("unknown model: " + model);
}

} // namespace fvrt
