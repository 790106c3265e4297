#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fvrt {

struct GpuInfo {
    int index = 0;
    std::string name;
    int capability = 0; ///< 86 for compute capability 8.6
    std::int64_t freeBytes = 0;
    std::int64_t totalBytes = 0;

    bool supported() const { return capability >= 75; }
};

/// What `fvrt-worker --devices` reports.
struct DeviceList {
    std::vector<GpuInfo> gpus;
    std::string fault; ///< why a machine with an NVIDIA driver offers no GPU

    bool defaultsToGpu() const { return !gpus.empty() && gpus.front().supported(); }
};

std::string devicesLine(const DeviceList& devices);
DeviceList parseDevices(std::string_view line);

/// The GPUs that a --device value names: none for "auto" and "cpu", GPU 0 for "cuda", or a list
/// such as "0,1" or "cuda:1". Throws std::invalid_argument for anything else.
std::vector<int> namedGpus(std::string_view device);

} // namespace fvrt
