#include "model/ops/filter.h"

#include "model/ops/cpu_tasks.h"
#include "model/ops/micro_kernel.h"

#include <ATen/cpu/Utils.h>
#include <ATen/record_function.h>

namespace fvrt::ops {
namespace {

using namespace kernels;
using namespace micro;

constexpr Index block_depth = 512;

/// This thread's own memory, which is in its cache from one task to the next.
template <typename T>
T* scratch(size_t which, Index count) {
    thread_local std::array<Tensor, 2> buffers;
    const auto bytes = static_cast<Index>(count * sizeof(T));
    if (!buffers[which].defined() || buffers[which].numel() < bytes)
        buffers[which] = at::empty({bytes}, at::kByte);
    return static_cast<T*>(buffers[which].data_ptr());
}

/// Columns of `matrix` as [panels, depth, width], with zeros past its edges.
Tensor panels_of(const Tensor& matrix, Index depth, Index width) {
    const Index outputs = matrix.size(0);
    const Index used = matrix.size(1);
    const Tensor source =
        matrix.stride(0) == 1 || matrix.stride(1) == 1 ? matrix : matrix.contiguous();
    Tensor panels = matrix.new_empty({parts_of(outputs, width), depth, width});
    if (used < depth || outputs % width != 0)
        panels.zero_();
    at::parallel_for(
        0, panels.size(0), (1 << 14) / (depth * width) + 1, [&](Index begin, Index end) {
            for (Index panel = begin; panel < end; ++panel) {
                const Index count = std::min(width, outputs - panel * width);
                const float* from = at_index(source, panel * width);
                float* to = at_index(panels, panel);
                if (source.stride(1) == 1)
                    transpose_tile({from, source.stride(0)}, count, used, {to, width});
                else
                    for (Index k = 0; k < used; ++k)
                        std::copy_n(from + k * source.stride(1), count, to + k * width);
            }
        });
    return panels;
}

} // namespace

bool has_bfloat16_products() {
    const auto capabilities = at::cpu::get_cpu_capabilities();
    const auto found = capabilities.find("avx512_bf16");
    return found != capabilities.end() && found->second.toBool();
}

Filter::Filter(const Tensor& matrix, const Tensor& bias, const Window& window, at::ScalarType type,
               std::vector<int64_t> widths)
    : m_outputs(matrix.size(0)), m_panel_width(even_share(m_outputs, widest_panel, vector_width)),
      m_window(window), m_type(type), m_bias(bias.defined() ? bias.detach().contiguous() : bias),
      m_widths(std::move(widths)) {
    const Index pixels = window.side * window.side;
    if (m_widths.empty())
        m_widths = {matrix.size(1) / pixels};
    TORCH_CHECK(pixels == 1 || m_widths.size() == 1, "a window reads one map");
    Index offset = 0;
    for (size_t map = 0; map < m_widths.size(); ++map) {
        const Index total = m_widths[map] * pixels;
        const Index share = even_share(total, block_depth, 32);
        for (Index begin = 0; begin < total; begin += share) {
            const Index used = std::min(share, total - begin);
            // bfloat16 goes in pairs of rows, and through AMX in whole tiles of 32.
            const Index depth = rounded_up(used, type == at::kFloat ? 1 : used > 32 ? 32 : 2);
            Tensor panels =
                panels_of(matrix.detach().narrow(1, offset + begin, used), depth, m_panel_width);
            if (type != at::kFloat)
                panels = panels.to(type).unflatten(1, {-1, 2}).transpose(2, 3).contiguous();
            m_blocks.push_back({map, {begin, begin + depth}, panels});
        }
        offset += total;
    }
    TORCH_CHECK(offset == matrix.size(1), "the weights do not fit the maps");
}

/// A task is one tile of rows in one group of panels.
struct Filter::Job {
    c10::SmallVector<Patches, 4> sources;
    Index rows;
    Index tile;
    Index groups;
    float* y;
    Ending ending;
};

template <typename T>
void Filter::run_in(const Job& job, Index task) const {
    const Index tiles = parts_of(job.rows, job.tile);
    const Index panels = parts_of(m_outputs, m_panel_width);
    const float* bias = job.ending.bias;
    const float* added = job.ending.added;
    const Activation activation = job.ending.activation;
    const bool plain = bias == nullptr && added == nullptr && activation == Activation::None;
    T* gathered = scratch<T>(0, job.tile * (block_depth + 64));
    float* sums = scratch<float>(1, job.tile * m_panel_width * (m_blocks.size() > 1 ? panels : 1));
    const Index first = task % tiles * job.tile;
    const Index rows = std::min(job.tile, job.rows - first);
    const Span own = part_of(panels, task / tiles, job.groups);
    for (const Block& block : m_blocks) {
        const Patches& source = job.sources[block.map];
        const Index depth = block.columns.end - block.columns.begin;
        Tile<const T> a{gathered, rounded_up(depth, 32) + 32};
        if constexpr (std::is_same_v<T, float>)
            if (m_window.side == 1)
                a = {source.x + first * source.shape.channels + block.columns.begin,
                     source.shape.channels};
        if (a.data == gathered)
            gather_patches(source, {first, first + rows}, block.columns,
                           Tile<T>{gathered, a.stride});
        for (Index panel = own.begin; panel < own.end; ++panel) {
            const Index column = panel * m_panel_width;
            const Index columns = std::min(m_panel_width, m_outputs - column);
            const T* b = static_cast<const T*>(block.panels.const_data_ptr()) +
                         panel * depth * m_panel_width;
            const Index at = first * m_outputs + column;
            const Tile<float> c =
                plain ? Tile<float>{job.y + at, m_outputs}
                      : Tile<float>{sums + (m_blocks.size() > 1 ? column * job.tile : 0),
                                    m_panel_width};
            for_pieces(rows, [&](Index done, Index piece) {
                multiply({piece, plain ? columns : rounded_up(columns, vector_width), depth},
                         {a.data + done * a.stride, a.stride}, Tile<const T>{b, m_panel_width},
                         {c.data + done * c.stride, c.stride}, &block != &m_blocks.front());
            });
            if (!plain && &block == &m_blocks.back())
                finish_tile({c.data, c.stride}, rows, columns,
                            {bias != nullptr ? bias + column : nullptr,
                             added != nullptr ? added + at : nullptr, activation},
                            {job.y + at, m_outputs});
        }
    }
    if constexpr (!std::is_same_v<T, float>)
        at::native::cpublas::brgemm_release();
}

void Filter::run(const Job& job, Index task) const {
    m_type == at::kFloat ? run_in<float>(job, task) : run_in<Bfloat16>(job, task);
}

void Filter::apply_to_pixels(std::span<const float* const> maps, int64_t count,
                             Activation activation, const float* added, float* y) const {
    Job job{{}, count, even_share(count, tile_rows, 4 * row_step),
            1,  y,     {at_index(m_bias), added, activation}};
    for (size_t i = 0; i < maps.size(); ++i)
        job.sources.push_back({maps[i], {1, 1, m_widths[i]}, m_window});
    for (Index task = 0; task < parts_of(count, job.tile); ++task)
        run(job, task);
}

Tensor Filter::apply(at::TensorList maps, Activation activation, const Tensor& added) const {
    RECORD_FUNCTION(m_window.side == 1 ? "product" : "convolution",
                    c10::ArrayRef<const c10::IValue>());
    TORCH_CHECK(maps.size() == m_widths.size(), "the weights do not fit the maps");
    const Tensors dense = c10::fmap(maps, [](const Tensor& map) { return map.contiguous(); });
    std::vector<int64_t> shape = dense[0].sizes().vec();
    c10::SmallVector<Patches, 4> sources;
    for (size_t i = 0; i < dense.size(); ++i) {
        shape.back() = m_widths[i];
        TORCH_CHECK(dense[i].sizes() == shape, "a map has shape ", dense[i].sizes(), ", not ",
                    shape);
        sources.push_back({dense[i].const_data_ptr<float>(),
                           m_window.side == 1 ? MapShape{1, 1, m_widths[i]}
                                              : MapShape{shape.at(1), shape.at(2), m_widths[i]},
                           m_window});
    }
    shape.back() = m_outputs;
    if (m_window.side > 1)
        for (const size_t axis : {1, 2})
            shape[axis] = m_window.outputs(shape[axis]);
    Tensor y = dense[0].new_empty(shape);
    const Tensor term = added.defined() ? added.contiguous() : added;
    TORCH_CHECK(!added.defined() || added.sizes() == shape, "what is added has the wrong shape");
    const Index rows = y.numel() / m_outputs;
    if (rows == 0)
        return y;

    // Threads share out the rows, and the weights as well when those are the larger part.
    const Index threads = at::get_num_threads();
    const Index groups = std::gcd(parts_of(m_outputs, m_panel_width),
                                  rows < m_outputs || rows < 48 * threads ? threads : 1);
    const Index tiles = rounded_up(parts_of(rows, tile_rows), threads / groups);
    const Job job{std::move(sources),
                  rows,
                  rounded_up(parts_of(rows, tiles), row_step),
                  groups,
                  at_index(y),
                  {at_index(m_bias), at_index(term), activation}};
    for_tasks(parts_of(rows, job.tile) * groups, [&](Index task) { run(job, task); });
    return y;
}

} // namespace fvrt::ops
