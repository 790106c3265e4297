#pragma once

#include "model/torch.h"

#include <opencv2/core/mat.hpp>

namespace fvrt {

/// Equal-sized RGB images as the network's input: [B, H, W, 3] from 0 to 1.
inline Tensor batch_of(const std::vector<cv::Mat>& images) {
    const cv::Size size = images.front().size();
    Tensor batch = at::empty({std::ssize(images), size.height, size.width, 3});
    for (int64_t i = 0; i < std::ssize(images); ++i) {
        cv::Mat target(size, CV_32FC3, batch[i].data_ptr<float>());
        images[i].convertTo(target, CV_32FC3, 1.0 / 255);
    }
    return batch;
}

} // namespace fvrt
