#include "model/data/image_source.h"

#include "dataset/core/files.h"

#include <opencv2/imgproc.hpp>
#include <turbojpeg.h>

#include <memory>

namespace fvrt {
namespace {

constexpr std::size_t cache_bytes = std::size_t{1} << 30;
constexpr int largest_side = 8192;

cv::Mat decode_jpeg(const std::filesystem::path& path) {
    const std::string file = readFile(path, std::uintmax_t{1} << 28);
    const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
    const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
    const auto check = [&](int status) {
        if (status != 0)
            throw std::runtime_error(path.string() + ": " + tjGetErrorStr2(decoder.get()));
    };
    int width = 0;
    int height = 0;
    int subsampling = 0;
    int colours = 0;
    check(tjDecompressHeader3(decoder.get(), bytes, file.size(), &width, &height, &subsampling,
                              &colours));
    if (std::max(width, height) > largest_side)
        throw std::runtime_error(path.string() + ": larger than a run's copy can be");
    cv::Mat pixels(height, width, CV_8UC3);
    check(tjDecompress2(decoder.get(), bytes, file.size(), pixels.data, width, 0, height, TJPF_RGB,
                        0));
    return pixels;
}

} // namespace

cv::Mat stretch(const cv::Mat& rgb, int side) {
    cv::Mat result;
    const bool shrinks = rgb.cols > side || rgb.rows > side;
    cv::resize(rgb, result, {side, side}, 0, 0, shrinks ? cv::INTER_AREA : cv::INTER_LINEAR);
    return result;
}

ImageSource::ImageSource(std::filesystem::path root, std::vector<RunImage> images, int side)
    : m_root(std::move(root)), m_images(std::move(images)), m_side(side),
      m_cache(std::min(m_images.size(), cache_bytes / 3 / side / side)) {}

Sample ImageSource::load(std::size_t index) const {
    const RunImage& image = m_images[index];
    const bool cached = index < m_cache.size();
    Sample sample;
    if (cached) {
        const std::lock_guard lock(m_mutex);
        sample.pixels = m_cache[index];
    }
    if (sample.pixels.empty()) {
        sample.pixels = stretch(decode_jpeg(m_root / image.file), m_side);
        if (cached) {
            const std::lock_guard lock(m_mutex);
            m_cache[index] = sample.pixels;
        }
    }
    const double side = m_side;
    for (const Object& object : image.objects)
        sample.objects.push_back(
            {object.label, object.box.scaled(side / image.width, side / image.height)});
    return sample;
}

} // namespace fvrt
