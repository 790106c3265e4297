#include "model/ops/streamed.h"

#include "model/ops/cpu_tasks.h"
#include "model/ops/ops.h"

namespace fvrt::ops::streamed {
namespace {

using Rows = std::span<const float* const>;

Maps with_gate(const Map& x, const Map& gate) {
    TORCH_CHECK(!gate.defined() || gate.sizes() == x.sizes(), "the gate has the wrong shape");
    return gate.defined() ? Maps{x, gate} : Maps{x};
}

} // namespace

Map filtered(const std::shared_ptr<const Filter>& filter, Maps maps, const Finish& finish) {
    if (!maps.front().streams() || filter->window().side > 1)
        return filter->apply(c10::fmap(maps, [](const Map& map) { return map.value(); }),
                             finish.activation, finish.added.value());
    TORCH_CHECK(c10::fmap(maps, [](const Map& map) { return map.channels(); }) ==
                        filter->widths() &&
                    (!finish.added.defined() || finish.added.channels() == filter->outputs()),
                "the weights do not fit the maps");
    const size_t count = maps.size();
    const Index width = maps.front().sizes()[2];
    if (finish.added.defined())
        maps.push_back(finish.added);
    return {std::move(maps), Map::Reads::OwnRow, filter->outputs(),
            [=, activation = finish.activation](Rows in, float* out) {
                filter->apply_to_pixels(in.first(count), width, activation,
                                        in.size() > count ? in.back() : nullptr, out);
            }};
}

Map depthwise(const Map& x, const Tensor& taps, const Tensor& bias, Activation activation,
              const Map& gate) {
    if (!x.streams())
        return ops::depthwise(x.value(), taps, bias, activation, gate.value());
    const kernels::MapShape shape{1, x.sizes()[2], x.channels()};
    TORCH_CHECK(taps.numel() == 9 * shape.channels && bias.numel() == shape.channels,
                "the weights do not fit the map");
    return {with_gate(x, gate), Map::Reads::Neighbours, shape.channels,
            [=, taps = taps.contiguous(), bias = bias.contiguous()](Rows in, float* out) {
                kernels::depthwise_row({shape, in[0], at_index(taps), at_index(bias),
                                        in.size() > 3 ? in[1] : nullptr, activation},
                                       in[in.size() - 2], in.back(), out);
            }};
}

Map layer_norm(const Map& x, const Tensor& weight, const Tensor& bias, double eps,
               const Map& gate) {
    if (!x.streams())
        return ops::layer_norm(x.value(), weight, bias, eps, gate.value());
    const Index width = x.sizes()[2];
    const Index channels = x.channels();
    TORCH_CHECK(weight.numel() == channels && bias.numel() == channels,
                "the weights do not fit the map");
    return {with_gate(x, gate), Map::Reads::OwnRow, channels, [=](Rows in, float* out) {
                kernels::layer_norm_forward({channels, in[0], at_index(weight), at_index(bias),
                                             in.size() > 1 ? in[1] : nullptr,
                                             static_cast<float>(eps)},
                                            {0, width}, out);
            }};
}

} // namespace fvrt::ops::streamed
