#include "model/nn/anchors.h"

#include "model/device/transfer.h"

namespace fvrt {
namespace {

Anchors make_anchors(const Tensors& maps, bool in_cells) {
    Tensors per_level;
    Tensors levels;
    for (int64_t level = 0; level < std::ssize(maps); ++level) {
        const auto centres = [](int64_t cells) {
            return (at::arange(cells, at::kFloat) + 0.5) / cells;
        };
        const auto side = [&](int64_t cells) {
            return in_cells ? std::min(3.2 / static_cast<double>(cells), 0.9)
                            : 0.05 * std::exp2(level);
        };
        const int64_t rows = maps[level].size(1);
        const int64_t columns = maps[level].size(2);
        const Tensors grid = at::meshgrid({centres(rows), centres(columns)}, "ij");
        per_level.push_back(at::stack({grid[1], grid[0], at::full_like(grid[0], side(columns)),
                                       at::full_like(grid[0], side(rows))},
                                      2)
                                .flatten(0, 1));
        levels.push_back(at::eye(std::ssize(maps))[level].expand({rows * columns, -1}));
    }
    const Tensor boxes = at::cat(per_level);
    const double margin = in_cells ? 0 : 0.01;
    const Tensor valid = (boxes > margin).logical_and(boxes < 1 - margin).all(1, true);
    const at::Device device = maps.front().device();
    return {boxes_of(boxes), upload(boxes.narrow(1, 0, 2).contiguous(), device),
            upload(at::where(valid, boxes.logit(), std::numeric_limits<float>::max()), device),
            upload(valid.flatten(), device), upload(at::cat(levels) * valid, device)};
}

} // namespace

std::vector<Box> boxes_of(const Tensor& boxes) {
    const auto b = boxes.accessor<float, 2>();
    std::vector<Box> result(boxes.size(0));
    for (int64_t i = 0; i < boxes.size(0); ++i)
        result[i] = Box::fromCentre(b[i][0], b[i][1], b[i][2], b[i][3]);
    return result;
}

Tensor tensor_of(const std::vector<Box>& boxes) {
    std::vector<double> values;
    for (const Box& box : boxes)
        values.insert(values.end(), {box.centreX(), box.centreY(), box.width(), box.height()});
    return at::tensor(values, at::kFloat).view({std::ssize(boxes), 4});
}

std::shared_ptr<const Anchors> AnchorCache::get(const Tensors& maps) {
    const Tensor& finest = maps.front();
    const std::lock_guard lock(m_mutex);
    auto& anchors = m_known[{finest.size(1), finest.size(2), finest.device().str()}];
    if (!anchors)
        anchors = std::make_shared<Anchors>(make_anchors(maps, m_in_cells));
    return anchors;
}

} // namespace fvrt
