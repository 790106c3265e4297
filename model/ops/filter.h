#pragma once

#include "model/kernels/tiles.h"
#include "model/torch.h"

#include <span>

// Matrix products and convolutions on the CPU. oneDNN's micro-kernel multiplies one tile at a time,
// and what comes before and after is done while that tile is in the cache.
namespace fvrt::ops {

using kernels::Activation;
using kernels::Window;

/// Whether this processor multiplies bfloat16 itself.
bool has_bfloat16_products();

/// Weights, laid out for their products. Carries no gradient.
class Filter {
public:
    /// The columns of `matrix` [outputs, inputs] are those of kernels::Patches. If it is to read
    /// several maps side by side, `widths` are their channels. `bias` may be undefined.
    /// The factors are rounded to `type`; sums and results are float32.
    Filter(const Tensor& matrix, const Tensor& bias, const Window& window = {},
           at::ScalarType type = at::kFloat, std::vector<int64_t> widths = {});

    int64_t outputs() const { return m_outputs; }
    const Window& window() const { return m_window; }
    const std::vector<int64_t>& widths() const { return m_widths; }

    /// activation(product + added). `maps` are [B, H, W, C]; with a window of one pixel, [..., C].
    Tensor apply(at::TensorList maps, Activation activation = Activation::None,
                 const Tensor& added = {}) const;
    /// The same for `count` pixels and a window of one, on this thread. `added` may be null.
    void apply_to_pixels(std::span<const float* const> maps, int64_t count, Activation activation,
                         const float* added, float* y) const;

private:
    /// The weights of some columns of one map's patches.
    struct Block {
        size_t map;
        kernels::Span columns;
        Tensor panels; ///< [panels, depth, panel width]
    };
    struct Job;

    void run(const Job& job, int64_t task) const;
    template <typename T>
    void run_in(const Job& job, int64_t task) const;

    int64_t m_outputs;
    int64_t m_panel_width;
    Window m_window;
    at::ScalarType m_type;
    Tensor m_bias;
    std::vector<int64_t> m_widths;
    std::vector<Block> m_blocks;
};

} // namespace fvrt::ops
