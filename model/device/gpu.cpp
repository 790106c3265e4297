#include "model/device/gpu.h"

#include <dlfcn.h>

namespace fvrt {
namespace {

struct Support {
    const Gpu* gpu = nullptr;
    std::string fault;
};

Support load() {
    if (!has_nvidia_driver())
        return {nullptr, "No NVIDIA driver is installed."};
    void* library = dlopen("libfvrt-cuda.so", RTLD_NOW | RTLD_GLOBAL);
    void* entry = library != nullptr ? dlsym(library, "fvrt_gpu") : nullptr;
    if (entry == nullptr)
        return {nullptr, std::string("This worker has no working CUDA support (") + dlerror() +
                             "). Build it where CUDA 13's nvcc is on the PATH."};
    return {reinterpret_cast<decltype(&fvrt_gpu)>(entry)(), {}};
}

const Support& support() {
    static const Support loaded = load();
    return loaded;
}

} // namespace

bool has_nvidia_driver() {
    static const bool found = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
    return found;
}

void load_gpu() {
    support();
}

const Gpu& gpu() {
    if (support().gpu == nullptr)
        throw std::runtime_error(support().fault);
    return *support().gpu;
}

} // namespace fvrt
