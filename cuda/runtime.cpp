// The only code that calls CUDA's runtime, libtorch's CUDA half or NCCL.
#include "cuda/backend.h"
#include "model/device/gpu.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

namespace fvrt::cuda {
namespace {

class NvidiaGpu : public Gpu {
public:
    const ops::Backend& backend() const override { return cuda::backend(); }

    int count() const override {
        int found = 0;
        const cudaError_t status = cudaGetDeviceCount(&found);
        if (status == cudaErrorInsufficientDriver)
            throw std::runtime_error(c10::str("The NVIDIA driver is too old for CUDA ",
                                              CUDART_VERSION / 1000, ". Update it."));
        if (status != cudaSuccess && status != cudaErrorNoDevice)
            throw std::runtime_error(
                c10::str("The NVIDIA driver says: ", cudaGetErrorString(status), '.'));
        return status == cudaSuccess ? found : 0;
    }

    GpuInfo describe(int index) const override {
        cudaDeviceProp properties{};
        C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
        // A GPU that is full, or that another program has to itself, cannot even be asked.
        size_t free = 0;
        size_t total = 0;
        if (cudaSetDevice(index) != cudaSuccess || cudaMemGetInfo(&free, &total) != cudaSuccess)
            std::ignore = cudaGetLastError();
        return {index, properties.name, 10 * properties.major + properties.minor,
                static_cast<int64_t>(free), static_cast<int64_t>(properties.totalGlobalMem)};
    }

    at::Device select(int index) const override {
        const at::Device device(at::kCUDA, static_cast<c10::DeviceIndex>(index));
        c10::cuda::set_device(device.index(), /*force=*/true);
        at::globalContext().lazyInitDevice(at::kCUDA);
        at::globalContext().setBenchmarkCuDNN(true);
        at::globalContext().setAllowTF32CuDNN(false);
        // cuDNN's attention is planned anew for each length, which denoising changes at each step.
        at::globalContext().setSDPUseCuDNN(false);
        return device;
    }

    void synchronize() const override { c10::cuda::device_synchronize(); }

    int64_t peak_bytes() const override {
        namespace allocator = c10::cuda::CUDACachingAllocator;
        const auto stats = allocator::getDeviceStats(c10::cuda::current_device());
        allocator::resetPeakStats(c10::cuda::current_device());
        return stats
            .allocated_bytes[static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE)]
            .peak;
    }

    // Recording needs a stream of its own, on which the libraries have chosen their algorithms and
    // workspaces already.
    std::function<void()> record(const std::function<void()>& work) const override {
        const auto graph = std::make_shared<at::cuda::CUDAGraph>();
        synchronize();
        const c10::cuda::CUDAStreamGuard side(c10::cuda::getStreamFromPool());
        work();
        work();
        synchronize();
        graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
        work();
        graph->capture_end();
        synchronize();
        return [graph] { graph->replay(); };
    }

    c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store,
                                              int rank, int ranks) const override {
        return c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rank, ranks);
    }
};

} // namespace

Stream stream_of(const Tensor& tensor) {
    c10::cuda::set_device(tensor.device().index());
    return c10::cuda::getCurrentCUDAStream(tensor.device().index());
}

} // namespace fvrt::cuda

const fvrt::Gpu* fvrt_gpu() {
    static const fvrt::cuda::NvidiaGpu gpu;
    return &gpu;
}
