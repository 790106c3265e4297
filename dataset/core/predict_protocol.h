#pragma once

#include "dataset/core/box.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The pipe between `fvrt` and `fvrt-worker --predict MODEL`. The worker first writes two lines: the
// model's card, and a notice about the device, which is usually empty. Then, for each PixelHeader
// followed by width * height * 3 bytes of RGB, it writes one line of detections whose coordinates
// are fractions of the image's sides.
namespace fvrt {

struct ModelCard {
    std::string model;
    std::vector<std::string> classes;
    int size = 0; ///< side of the network's input
    int queries = 0;
};

struct PixelHeader {
    std::int32_t width = 0;
    std::int32_t height = 0;
};

std::string cardLine(const ModelCard& card);
ModelCard parseCard(std::string_view line);
std::string detectionsLine(const std::vector<Detection>& detections);
std::vector<Detection> parseDetections(std::string_view line);

} // namespace fvrt
