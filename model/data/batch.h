#pragma once

#include "dataset/core/box.h"
#include "model/torch.h"

#include <opencv2/core/mat.hpp>

namespace fvrt {

/// Each image's true boxes, as fractions of its sides.
using Targets = std::vector<std::vector<Object>>;

struct Batch {
    Tensor pixels; ///< [B, H, W, 3] bytes of RGB, on the host
    Targets targets;
    Tensor features = {}; ///< DINOv2's, if they are known
};

/// A view of one image of a batch's pixels.
inline cv::Mat image_in(const Tensor& pixels, int64_t index) {
    return {static_cast<int>(pixels.size(1)), static_cast<int>(pixels.size(2)), CV_8UC3,
            pixels.data_ptr<uint8_t>() + index * pixels.stride(0)};
}

/// Equal-sized RGB images as a batch's pixels.
inline Tensor pixels_of(const std::vector<cv::Mat>& images) {
    Tensor pixels = at::empty({std::ssize(images), images[0].rows, images[0].cols, 3}, at::kByte);
    for (int64_t i = 0; i < std::ssize(images); ++i)
        images[i].copyTo(image_in(pixels, i));
    return pixels;
}

/// Bytes as values from 0 to 1.
inline Tensor network_input(const Tensor& pixels, at::ScalarType type) {
    return pixels.to(type).mul_(1.0 / 255);
}

} // namespace fvrt
