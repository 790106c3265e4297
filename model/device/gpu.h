#pragma once

#include "dataset/core/devices.h"
#include "model/ops/backend.h"

namespace c10d {
class Backend;
class Store;
} // namespace c10d

namespace fvrt {

/// All that the worker needs from CUDA. It lives in libfvrt-cuda.so, which is loaded only where
/// there is an NVIDIA driver, so that other machines need none of CUDA's libraries.
class Gpu {
public:
    virtual ~Gpu() = default;

    virtual const ops::Backend& backend() const = 0;
    /// Throws if the driver cannot be used.
    virtual int count() const = 0;
    virtual GpuInfo describe(int index) const = 0;
    /// Makes a GPU this thread's current one. The functions below work on that.
    virtual at::Device select(int index) const = 0;

    virtual void synchronize() const = 0;
    /// The most memory that tensors have held since the last call.
    virtual int64_t peak_bytes() const = 0;
    /// Records `work`, which must not wait for the device, and returns a function that repeats it
    /// on the same tensors.
    virtual std::function<void()> record(const std::function<void()>& work) const = 0;
    virtual c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store,
                                                      int rank, int ranks) const = 0;
};

/// Loads CUDA support if there is an NVIDIA driver. libtorch looks for its CUDA half only once, so
/// a program calls this before any work with tensors.
void load_gpu();
/// Throws std::runtime_error, saying why, if there is no CUDA support.
const Gpu& gpu();
bool has_nvidia_driver();

} // namespace fvrt

/// The entry point of libfvrt-cuda.so.
extern "C" [[gnu::visibility("default")]] const fvrt::Gpu* fvrt_gpu();
