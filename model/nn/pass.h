#pragma once

#include "model/ops/map.h"

#include <any>
#include <mutex>

namespace fvrt {

/// A batch's statistics, waiting to enter a BatchNorm's running ones.
struct NormUpdate {
    Tensor running_mean;
    Tensor running_variance;
    Tensor moments; ///< [2, C]
    int64_t samples = 0;
};

/// What layers derive from their weights, kept for as long as those do not change. Thread-safe.
class Constants {
public:
    template <typename Derive>
    auto get(const void* owner, const Derive& derive) {
        const std::lock_guard lock(m_mutex);
        auto found = m_known.find(owner);
        if (found == m_known.end())
            found = m_known.emplace(owner, derive()).first;
        return std::any_cast<decltype(derive())>(found->second);
    }

private:
    std::recursive_mutex m_mutex;
    std::unordered_map<const void*, std::any> m_known;
};

/// The state of one forward pass. Modules keep none, so threads can share a network, and a step
/// that turns out non-finite leaves no trace.
struct Pass {
    bool training = false;
    bool frozen_norms = false;      ///< BatchNorm uses its running statistics even in training
    Constants* constants = nullptr; ///< for passes without gradients
    at::ScalarType products = at::kFloat; ///< what the CPU rounds factors to in such a pass
    Tensor features =
        {}; ///< DINOv2's of the images; the network computes them if they are not given
    std::vector<NormUpdate> norm_updates = {};
    int64_t multiply_adds = 0; ///< of the plain graph's convolutions and linear layers

    bool batch_statistics() const { return training && !frozen_norms; }

    /// Whether weights are merged with their norms and laid out for the CPU's products.
    bool folds(const ops::Map& x) const { return constants != nullptr && x.is_cpu(); }

    /// What depends on weights alone, named by their `owner`'s address.
    template <typename Derive>
    auto derived(const void* owner, const Derive& derive) const {
        return constants != nullptr ? constants->get(owner, derive) : derive();
    }
};

} // namespace fvrt
