#pragma once

#include "dataset/core/box.h"
#include "model/torch.h"

#include <map>
#include <mutex>

namespace fvrt {

/// The rows of an [N, 4] host tensor of centres and sizes.
std::vector<Box> boxes_of(const Tensor& boxes);
Tensor tensor_of(const std::vector<Box>& boxes);

/// A starting box for each of the S tokens: row-major, finest level first.
struct Anchors {
    std::vector<Box> boxes;
    Tensor centres; ///< [S, 2]
    Tensor logits;  ///< [S, 4]; the largest float for an invalid anchor
    Tensor valid;   ///< [S]
    Tensor levels;  ///< [S, L]: one at a valid token's level
};

/// Makes the anchors once for each input size and device. Thread-safe.
class AnchorCache {
public:
    /// Anchors `in_cells` are 3.2 cells wide and all valid. RT-DETR's double from 0.05 with each
    /// level, and are invalid near the border.
    explicit AnchorCache(bool in_cells) : m_in_cells(in_cells) {}

    std::shared_ptr<const Anchors> get(const Tensors& maps);

private:
    bool m_in_cells;
    std::mutex m_mutex;
    std::map<std::tuple<int64_t, int64_t, std::string>, std::shared_ptr<const Anchors>> m_known;
};

} // namespace fvrt
