#pragma once

#include "dataset/core/run_folder.h"

#include <opencv2/core/mat.hpp>

#include <mutex>

namespace fvrt {

/// Where an image lies in a sample, in fractions of the sample's side.
struct Tile {
    std::size_t image = 0;
    double x = 0;
    double y = 0;
    double side = 1;
    double weight = 1; ///< its share of the pixels, if samples were blended
};

/// RGB pixels at the network's size, and the boxes in those pixels.
struct Sample {
    cv::Mat pixels;
    std::vector<Object> objects;
    std::vector<Tile> tiles = {}; ///< of an augmented one, before it was mirrored
    bool mirrored = false;
};

/// Stretches to side x side, the same way for training and prediction.
cv::Mat stretch(const cv::Mat& rgb, int side);

/// Decodes a run's JPEG copies and keeps the first gigabyte of them in memory. Thread-safe.
class ImageSource {
public:
    ImageSource(std::filesystem::path root, std::vector<RunImage> images, int side);

    std::size_t size() const { return m_images.size(); }
    int side() const { return m_side; }
    const RunImage& image(std::size_t index) const { return m_images[index]; }
    /// The pixels may be shared with the cache and must not be changed.
    Sample load(std::size_t index) const;

private:
    std::filesystem::path m_root;
    std::vector<RunImage> m_images;
    int m_side;
    mutable std::mutex m_mutex;
    mutable std::vector<cv::Mat> m_cache;
};

} // namespace fvrt
