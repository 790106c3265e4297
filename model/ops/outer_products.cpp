#include "model/ops/outer_products.h"

#include "model/ops/cpu_tasks.h"
#include "model/ops/micro_kernel.h"

namespace fvrt::ops {
namespace {

using namespace kernels;
using namespace micro;

constexpr Index stretch = stretch_rows;
constexpr Index least_stretches_in_a_part = 8;

Tensor transposed(const Tensor& matrix) {
    const Index height = matrix.size(0);
    const Index width = matrix.size(1);
    Tensor result = matrix.new_empty({width, height});
    for_tasks(parts_of(height, vector_width), [&](Index band) {
        const Index top = band * vector_width;
        transpose_tile({at_index(matrix, top), width}, std::min(vector_width, height - top), width,
                       {at_index(result) + top, height});
    });
    return result;
}

/// Adds the products of some `rows` to `sums`, for some `columns` of a.
void add_products(const Tensor& a, const Tensor& b, Span rows, Span columns, float* sums) {
    alignas(64) std::array<float, tile_rows * stretch> turned;
    const Index count = rows.end - rows.begin;
    const Index height = columns.end - columns.begin;
    const Index width = b.size(1);
    const Index panel = even_share(width, widest_panel, vector_width);
    const float* right = at_index(b, rows.begin);
    transpose_tile({at_index(a, rows.begin) + columns.begin, a.size(1)}, count, height,
                   {turned.data(), stretch});
    for (Index column = 0; column < width; column += panel)
        for_pieces(count, [&](Index done, Index piece) {
            multiply({height, std::min(panel, width - column), piece}, {&turned[done], stretch},
                     Tile<const float>{right + done * width + column, width},
                     {sums + columns.begin * width + column, width}, true);
        });
}

} // namespace

bool are_long(int64_t rows) {
    return rows >= stretch * least_stretches_in_a_part * at::get_num_threads();
}

Tensor summed_outer_products(const Tensor& a, const Tensor& b,
                             const std::function<void(Span)>& meanwhile) {
    if (a.size(1) > b.size(1)) // the narrower one is transposed
        return transposed(summed_outer_products(b, a, meanwhile));
    const Tensor left = a.contiguous();
    const Tensor right = b.contiguous();
    const Index height = a.size(1);
    const Index stretches = parts_of(a.size(0), stretch);
    const Index threads = at::get_num_threads();
    // Threads share out long inputs, in parts that keep float32 accurate, or else the result.
    const bool is_long = are_long(a.size(0));
    const Index parts = is_long ? rounded_up(parts_of<Index>(stretches, 64), threads) : 1;
    const Index band = rounded_up(
        parts_of(height, rounded_up(parts_of(height, tile_rows), is_long ? 1 : threads)), row_step);
    const Index bands = parts_of(height, band);
    const Tensor sums = a.new_zeros({parts, height, b.size(1)});
    for_tasks(is_long ? parts : bands, [&](Index task) {
        const Index part = is_long ? task : 0;
        const Span own = part_of(stretches, part, parts);
        const Span own_bands = is_long ? Span{0, bands} : Span{task, task + 1};
        for (Index number = own.begin; number < own.end; ++number) {
            const Span rows{number * stretch, std::min((number + 1) * stretch, a.size(0))};
            if (is_long && meanwhile)
                meanwhile(rows);
            for (Index i = own_bands.begin; i < own_bands.end; ++i)
                add_products(left, right, rows, {i * band, std::min((i + 1) * band, height)},
                             at_index(sums, part));
        }
    });
    return parts == 1 ? sums[0] : sums.sum(0);
}

} // namespace fvrt::ops
