#include "model/data/features.h"

#include "model/data/batch.h"

#include <unistd.h>

namespace fvrt {
namespace {

/// A way of showing an image to DINOv2.
struct View {
    double scale;
    bool mirrored;
};
constexpr std::array views{View{1, false}, View{0.7, true}};

std::size_t view_for(const Tile& tile) {
    return tile.side < (views[0].scale + views[1].scale) / 2 ? 1 : 0;
}

std::FILE* nameless_file(const std::filesystem::path& folder) {
    std::string name = folder / "features-XXXXXX";
    const int descriptor = mkstemp(name.data());
    if (descriptor < 0)
        throw std::system_error(errno, std::generic_category(), folder.string());
    unlink(name.c_str());
    return fdopen(descriptor, "r+");
}

/// [to, from] weights that spread `from` cells over the stretch of `to` cells that begins at
/// `start` and is `length` long, both as fractions. A negative length mirrors them.
Tensor spreading(int64_t to, int64_t from, double start, double length) {
    Tensor weights = at::zeros({to, from});
    auto w = weights.accessor<float, 2>();
    const double begin = std::min(start, start + length) * static_cast<double>(to);
    const double end = std::max(start, start + length) * static_cast<double>(to);
    const auto last = static_cast<double>(from - 1);
    for (int64_t cell = 0; cell < to; ++cell) {
        const auto edge = static_cast<double>(cell);
        const double covered = std::max(0.0, std::min(edge + 1, end) - std::max(edge, begin));
        const double along = ((edge + 0.5) / static_cast<double>(to) - start) / length;
        const double position = std::clamp(along * (last + 1) - 0.5, 0.0, last);
        const auto before = static_cast<int64_t>(position);
        const double share = position - static_cast<double>(before);
        w[cell][before] += static_cast<float>(covered * (1 - share));
        w[cell][std::min(before + 1, from - 1)] += static_cast<float>(covered * share);
    }
    return weights;
}

} // namespace

FeatureSource::FeatureSource(const ImageSource& images, const Dino& dino,
                             const std::filesystem::path& folder, at::ScalarType products)
    : m_images(images), m_dino(dino), m_products(products),
      m_file(nameless_file(folder), std::fclose),
      m_room(static_cast<int64_t>(std::filesystem::space(folder).available / 2)),
      m_slots(images.size() * views.size()) {}

double FeatureSource::passes_per_image() {
    double passes = 0;
    for (const View& view : views)
        passes += view.scale * view.scale;
    return passes;
}

int64_t FeatureSource::cells(std::size_t view) const {
    return std::lround(m_images.side() * views[view].scale / Dino::stride);
}

Tensor FeatureSource::computed(std::size_t index, std::size_t view) const {
    const auto began = std::chrono::steady_clock::now();
    const auto side = static_cast<int>(cells(view) * Dino::stride);
    Tensor pixels = pixels_of({stretch(m_images.load(index).pixels, side)});
    if (views[view].mirrored)
        pixels = pixels.flip(2);
    Pass pass{.constants = &m_constants, .products = m_products};
    const Tensor features = m_dino.forward(network_input(pixels, at::kFloat), pass)[0];
    m_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    m_passes += views[view].scale * views[view].scale;
    return (views[view].mirrored ? features.flip(1) : features).to(at::kHalf).contiguous();
}

Tensor FeatureSource::stored(std::size_t index, std::size_t view) const {
    Slot& slot = m_slots[index * views.size() + view];
    const std::lock_guard lock(slot.mutex);
    const int file = fileno(m_file.get());
    Tensor features = at::empty({cells(view), cells(view), Dino::width}, at::kHalf);
    const auto bytes = static_cast<int64_t>(features.nbytes());
    if (slot.offset < 0 || pread(file, features.data_ptr(), bytes, slot.offset) != bytes) {
        features = computed(index, view);
        const int64_t offset = m_bytes.fetch_add(bytes);
        const bool kept =
            offset + bytes <= m_room && pwrite(file, features.data_ptr(), bytes, offset) == bytes;
        slot.offset = kept ? offset : -1;
    }
    return features.to(at::kFloat);
}

Tensor FeatureSource::load(std::size_t index) const {
    return stored(index, 0);
}

Tensor FeatureSource::drawn(const Sample& sample) const {
    const int64_t side = cells(0);
    Tensor canvas = at::zeros({side, side, Dino::width});
    for (const Tile& tile : sample.tiles) {
        const Tensor features = stored(tile.image, view_for(tile));
        const int64_t from = features.size(0);
        const Tensor across = sample.mirrored ? spreading(side, from, 1 - tile.x, -tile.side)
                                              : spreading(side, from, tile.x, tile.side);
        const Tensor rows = spreading(side, from, tile.y, tile.side).mm(features.flatten(1));
        canvas.baddbmm_(across.expand({side, -1, -1}), rows.view({side, from, -1}), 1, tile.weight);
    }
    return canvas;
}

} // namespace fvrt
