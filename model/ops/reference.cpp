#include "model/ops/reference.h"

namespace fvrt::reference {
namespace {

Tensor activated(const Tensor& x, Activation activation) {
    return activation == Activation::Silu   ? at::silu(x)
           : activation == Activation::Gelu ? at::gelu(x)
           : activation == Activation::Relu ? at::relu(x)
                                            : x;
}

} // namespace

Tensor selective_scan(const Tensor& u, const Tensor& projected, const Tensor& w_dt,
                      const Tensor& b_dt, const Tensor& decay, const Tensor& skip) {
    Tensor total = u * skip;
    for (int64_t direction = 0; direction < 4; ++direction) {
        const auto turned = [&](const Tensor& map) {
            const Tensor lines = direction % 2 == 0 ? map : map.transpose(1, 2);
            return direction < 2 ? lines : lines.flip({1, 2});
        };
        const Tensors parts = turned(projected.select(3, direction))
                                  .flatten(1, 2)
                                  .split_with_sizes({w_dt.size(1), 16, 16}, 2);
        const Tensor dt =
            at::softplus(parts[0].matmul(w_dt[direction]) + b_dt[direction]).unsqueeze(2);
        const Tensors kept = (dt * decay[direction]).exp().unbind(1);
        Tensors h = (dt * turned(u).flatten(1, 2).unsqueeze(2) * parts[1].unsqueeze(3)).unbind(1);
        for (size_t t = 1; t < h.size(); ++t)
            h[t] = h[t] + kept[t] * h[t - 1];
        const Tensor y = (at::stack(h, 1) * parts[2].unsqueeze(3)).sum(2);
        total = total + turned(y.view(turned(u).sizes()));
    }
    return total;
}

Tensor depthwise(const Tensor& x, const Tensor& taps, const Tensor& bias, Activation activation,
                 const Tensor& gate) {
    const Tensor weight = taps.t().reshape({-1, 1, 3, 3});
    const Tensor y =
        activated(interleaved(at::conv2d(planar(x), weight, bias, 1, 1, 1, x.size(3))), activation);
    return gate.defined() ? y * gate : y;
}

Tensor channel_moments(const Tensor& x) {
    const Tensor rows = x.flatten(0, -2);
    const double count = std::max<double>(static_cast<double>(rows.size(0)), 1);
    const Tensor mean = rows.sum(0) / count;
    return at::stack({mean, (rows - mean).square().sum(0) / count});
}

Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& moments,
                  double eps, Activation activation) {
    return activated((x - moments[0]) / (moments[1] + eps).sqrt() * weight + bias, activation);
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps,
                  const Tensor& gate) {
    const Tensor y = at::layer_norm(x, weight.sizes(), weight, bias, eps);
    return gate.defined() ? y * at::gelu(gate) : y;
}

Tensor carafe(const Tensor& x, const Tensor& logits) {
    const Tensor patches = at::im2col(planar(x), {5, 5}, {1, 1}, {2, 2}, {1, 1})
                               .view({x.size(0), x.size(3), 25, x.size(1), x.size(2)});
    const Tensor blocks = at::einsum("bckhw,bhwko->bhwoc", {patches, logits.softmax(3)});
    return blocks.unflatten(3, {2, 2}).transpose(2, 3).flatten(3, 4).flatten(1, 2);
}

Tensor deformable_sample(const Tensor& locations, const Tensor& weights, at::TensorList maps) {
    const Tensors grids = (locations * 2 - 1).flatten(1, 2).chunk(std::ssize(maps), 2);
    const Tensors shares = weights.flatten(1, 2).chunk(std::ssize(maps), 2);
    Tensors columns;
    for (const bool coverage : {false, true}) {
        for (size_t level = 0; level < maps.size(); ++level) {
            const Tensor map = coverage ? at::ones_like(maps[level].narrow(3, 0, 1)) : maps[level];
            const Tensor samples = at::grid_sampler(planar(map), grids[level], 0, 0, false);
            columns.push_back((samples * shares[level].unsqueeze(1)).sum(3));
        }
    }
    const Tensor rows =
        at::cat(columns, 1).unflatten(2, weights.sizes().slice(1, 2)).permute({3, 0, 2, 1});
    return at::constant_pad_nd(rows, {0, kernels::aligned(rows.size(3)) - rows.size(3)});
}

Tensor overlapped(const Tensor& boxes, double iou) {
    const Tensor sizes = boxes.narrow(2, 2, 2);
    const Tensor low = boxes.narrow(2, 0, 2) - sizes / 2;
    const Tensor high = low + sizes;
    const Tensor shared = (at::minimum(high.unsqueeze(1), high.unsqueeze(2)) -
                           at::maximum(low.unsqueeze(1), low.unsqueeze(2)))
                              .clamp_min(0)
                              .prod(3);
    const Tensor areas = sizes.prod(2);
    return (shared / (areas.unsqueeze(1) + areas.unsqueeze(2) - shared) > iou).tril(-1).any(2);
}

} // namespace fvrt::reference
