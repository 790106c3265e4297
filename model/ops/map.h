#pragma once

#include "model/kernels/geometry.h"
#include "model/torch.h"

#include <span>

namespace fvrt::ops {

/// A tensor, or a large feature map on the CPU whose computation has been put off. A chain of
/// those is computed a row at a time, so what lies between its ends never leaves the cache.
class Map {
public:
    /// Writes one row from the same row of each input. With neighbours, the rows above and below
    /// that of the first input come last.
    using RowFunction = std::function<void(std::span<const float* const> in, float* out)>;
    enum class Reads { OwnRow, Neighbours };

    Map() = default;
    /// Implicit, since any tensor is a map that is ready.
    Map(Tensor value);
    /// Has the height and width of its `inputs`, for the first of which streams() holds.
    Map(std::vector<Map> inputs, Reads reads, int64_t channels, RowFunction compute);

    bool defined() const { return m_node != nullptr; }
    bool is_cpu() const;
    at::IntArrayRef sizes() const;
    int64_t channels() const { return sizes().back(); }
    int64_t pixels() const { return c10::multiply_integers(sizes().begin(), sizes().end() - 1); }

    /// Whether work on it is worth putting off: it is large, on the CPU, and needs no gradient.
    bool streams() const;
    /// Has it stored on the way when a later map is computed, for a second use after that.
    const Map& kept() const;
    /// Computes it if need be. Undefined if the map is.
    Tensor value() const;

private:
    struct Node;
    class Plan;

    std::shared_ptr<Node> m_node;
};

using Maps = std::vector<Map>;

/// What is done to a result: activation(result + added).
struct Finish {
    kernels::Activation activation = kernels::Activation::None;
    Map added = {};
};

/// Does that in passes of its own.
Map finished(const Map& result, const Finish& finish);

/// Side by side, in one tensor.
Tensor joined(const Maps& maps);

} // namespace fvrt::ops
