#pragma once

#include "model/device/compute.h"
#include "model/nn/network.h"

namespace fvrt {

/// Turns images into detections with a network whose weights no longer change.
class Detector {
public:
    /// `network` is on the device already. With `replay`, a GPU records its work once for each
    /// shape of batch and then repeats it; without, threads can share a detector.
    Detector(const Network& network, Compute compute, bool replay);

    /// pixels [B, H, W, 3] are bytes, on the host or the device. Gives the best query-class pairs
    /// of each image, best first, with boxes as fractions of its sides. DINOv2's `features` save
    /// time if they are known.
    std::vector<std::vector<Detection>> detect(const Tensor& pixels, const Tensor& features = {});

private:
    struct Recording {
        Tensor pixels;
        Tensor result;
        std::function<void()> repeat;
    };

    bool drops_repeats() const { return m_network.config().decoder.distinct_queries; }
    /// [B, N, 6]: box, score and class. Does not wait for the device.
    Tensor best_pairs(const Tensor& pixels, const Tensor& features = {});
    Tensor replayed(const Tensor& pixels);

    const Network& m_network;
    Compute m_compute;
    bool m_replay;
    Constants m_constants;
    std::map<std::vector<int64_t>, Recording> m_recordings;
};

} // namespace fvrt
