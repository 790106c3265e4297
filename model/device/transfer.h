#pragma once

#include "model/torch.h"

// Copies between the host and a device. On the CPU they copy nothing.
namespace fvrt {

/// Does not wait for the device.
inline Tensor upload(const Tensor& host, at::Device device) {
    if (device.is_cpu() || host.numel() == 0)
        return device.is_cpu() ? host : at::empty_like(host, device);
    return host.pin_memory().to(device, /*non_blocking=*/true);
}

/// Dense host copies of float32 tensors, fetched in one round trip.
inline Tensors download(const Tensors& tensors) {
    Tensors result = c10::fmap(tensors, [](const Tensor& t) { return t.detach().contiguous(); });
    if (result.front().is_cpu())
        return result;
    const Tensor joined =
        at::cat(c10::fmap(result, [](const Tensor& t) { return t.flatten(); })).cpu();
    int64_t offset = 0;
    for (Tensor& tensor : result) {
        tensor = joined.narrow(0, offset, tensor.numel()).view(tensor.sizes());
        offset += tensor.numel();
    }
    return result;
}

} // namespace fvrt
