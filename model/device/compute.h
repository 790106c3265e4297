#pragma once

#include "dataset/core/devices.h"
#include "model/torch.h"

namespace fvrt {

/// Where a network runs, and in which type.
struct Compute {
    at::Device device = at::kCPU;
    at::ScalarType type = at::kFloat;
    std::string name = "CPU";
    std::string notice = {};              ///< why a GPU was passed over, if one was
    at::ScalarType products = at::kFloat; ///< what a CPU rounds factors to when it predicts
};

DeviceList list_devices();

/// Makes a GPU current once its kernels have matched their references. Throws, saying why, if it
/// is missing or refused. `precision` is "auto" or "float32".
Compute open_gpu(int index, const std::string& precision);

/// `device` is a --device value that names at most one GPU. "auto" means the first GPU, or the
/// CPU if that cannot be used.
Compute open_device(const std::string& device, const std::string& precision);

/// Waits for the work queued on the device.
void synchronize(const Compute& compute);

/// Moves a module's parameters and buffers into one tensor on `device`, and returns that.
Tensor move_into_one_tensor(const torch::nn::Module& module, at::Device device);

/// Aligned, dense views of one new tensor of zeros, shaped like `tensors`.
struct Packed {
    Packed(const Tensors& tensors, at::Device device);

    Tensor whole;
    Tensors parts;
};

/// Whether a smaller batch might not have failed.
bool might_fit_in_parts(const std::exception& error);
/// What to tell a user: advice when memory ran out, and never a stack trace.
std::string reason_of(const std::exception& error);

} // namespace fvrt
