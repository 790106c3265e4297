#pragma once

#include "model/data/image_source.h"
#include "model/nn/dino.h"

#include <cstdio>

namespace fvrt {

/// DINOv2's features of a source's images, on the CPU. Computing them costs as much as learning
/// from five images, so they are kept, and then scaled, tiled and flipped along with the pixels.
/// They wait in a nameless file, so memory does not limit their number. Those beyond half of the
/// free disk space are computed each time. Thread-safe.
class FeatureSource {
public:
    FeatureSource(const ImageSource& images, const Dino& dino, const std::filesystem::path& folder,
                  at::ScalarType products = at::kFloat);

    /// What the features of a training image cost, in images at the source's size.
    static double passes_per_image();

    /// [side / 16, side / 16, 384] for an image as it is.
    Tensor load(std::size_t index) const;
    /// The same for a sample made of these images. They are zero where no image lies.
    Tensor drawn(const Sample& sample) const;

    /// The time spent on computing so far, summed over the threads.
    double seconds() const { return m_seconds; }
    /// Its mean for one image at the source's size.
    double seconds_per_pass() const { return m_passes > 0 ? m_seconds / m_passes : 0; }

private:
    struct Slot {
        std::mutex mutex;
        int64_t offset = -1; ///< in the file
    };

    Tensor computed(std::size_t index, std::size_t view) const;
    Tensor stored(std::size_t index, std::size_t view) const;
    int64_t cells(std::size_t view) const;

    const ImageSource& m_images;
    const Dino& m_dino;
    at::ScalarType m_products;

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> m_file;
    int64_t m_room; ///< in bytes
    mutable Constants m_constants;
    mutable std::vector<Slot> m_slots;
    mutable std::atomic<int64_t> m_bytes = 0;
    mutable std::atomic<double> m_seconds = 0;
    mutable std::atomic<double> m_passes = 0;
};

} // namespace fvrt
