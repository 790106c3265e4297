#include "dataset/core/devices.h"

#include "dataset/core/json.h"

#include <charconv>

namespace fvrt {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuInfo, index, name, capability, freeBytes, totalBytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceList, gpus, fault)

std::string devicesLine(const DeviceList& devices) {
    return toLine(devices);
}

DeviceList parseDevices(std::string_view line) {
    return parseJson(line).get<DeviceList>();
}

std::vector<int> namedGpus(std::string_view device) {
    constexpr int mostGpus = 64;
    if (device == "auto" || device == "cpu")
        return {};
    if (device == "cuda")
        return {0};
    std::vector<int> indices;
    for (std::size_t start = 0; start <= device.size();) {
        std::string_view word = device.substr(start, device.find(',', start) - start);
        start += word.size() + 1;
        if (word.starts_with("cuda:"))
            word.remove_prefix(5);
        int index = -1;
        if (std::from_chars(word.begin(), word.end(), index).ptr != word.end() || index < 0 ||
            index >= mostGpus || std::ranges::count(indices, index) > 0)
            throw std::invalid_argument("device must be auto, cpu, or different GPU numbers below "
                                        "64, such as 0 or 0,1,2,3");
        indices.push_back(index);
    }
    return indices;
}

} // namespace fvrt
