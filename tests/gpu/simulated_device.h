#pragma once

#include "model/torch.h"

// A libtorch device whose memory is the host's. Our operators run the CUDA kernels' host build on
// it, and libtorch's fall back to the CPU. It is as strict as a GPU: tensors of two devices cannot
// be mixed, new memory holds NaN, and an asynchronous download arrives only after a wait.
namespace fvrt::simulated {

struct Usage {
    std::atomic<int64_t> waits = 0; ///< times that the host waited for the device
    std::atomic<int64_t> bytes = 0;
    std::atomic<int64_t> peak = 0;
    std::atomic<int64_t> limit = int64_t{80} << 30;
};

Usage& usage();
at::Device device();
void wait();

} // namespace fvrt::simulated
