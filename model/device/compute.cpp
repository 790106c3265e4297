#include "model/device/compute.h"

#include "model/device/gpu.h"
#include "model/ops/comparison.h"
#include "model/ops/filter.h"

namespace fvrt {
namespace {

constexpr int bfloat16_capability = 80;

/// Two scan chunks, the second partial, and a partial warp of channels.
constexpr ops::Extent first_use_extent{2, 5, 14, 24};

bool mentions(const std::exception& error, std::initializer_list<const char*> phrases) {
    const std::string_view text = error.what();
    return std::ranges::any_of(
        phrases, [&](const char* phrase) { return text.find(phrase) != std::string::npos; });
}

bool is_out_of_gpu_memory(const std::exception& error) {
    return dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
           mentions(error, {"error: out of memory", "_STATUS_ALLOC_FAILED", "ALLOCATION_FAILED"});
}

bool is_out_of_memory(const std::exception& error) {
    return is_out_of_gpu_memory(error) || dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
           mentions(error, {"can't allocate memory"});
}

} // namespace

DeviceList list_devices() {
    DeviceList list;
    try {
        for (int index = 0; has_nvidia_driver() && index < gpu().count(); ++index)
            list.gpus.push_back(gpu().describe(index));
    } catch (const std::exception& error) {
        list.fault = reason_of(error);
    }
    return list;
}

Compute open_gpu(int index, const std::string& precision) {
    const std::string number = "GPU " + std::to_string(index);
    std::string title = number;
    try {
        if (const int count = gpu().count(); index >= count)
            throw std::runtime_error(
                c10::str("GPUs on this machine: ", count, ", numbered from 0."));
        const at::Device device = gpu().select(index);
        const GpuInfo info = gpu().describe(index);
        title = number + " (" + info.name + ")";
        if (!info.supported())
            throw std::runtime_error("It is older than compute capability 7.5.");
        const bool narrow = precision != "float32" && info.capability >= bfloat16_capability;
        Compute compute{device, narrow ? at::kBFloat16 : at::kFloat,
                        info.name + (narrow ? ", bfloat16" : ", float32")};
        const std::vector<std::string> differences =
            ops::compare_operators(device, compute.type, first_use_extent);
        if (!differences.empty())
            throw std::runtime_error("It failed the check of its kernels: " + differences.front() +
                                     ". Update the NVIDIA driver, or use another device.");
        return compute;
    } catch (const std::exception& error) {
        throw std::runtime_error(title + " cannot be used. " + reason_of(error));
    }
}

Compute open_device(const std::string& device, const std::string& precision) {
    const std::vector<int> named = namedGpus(device);
    if (named.size() > 1)
        throw std::invalid_argument("Only training can use several GPUs.");
    if (!named.empty())
        return open_gpu(named.front(), precision);
    Compute cpu;
    if (precision != "float32" && ops::has_bfloat16_products())
        cpu.products = at::kBFloat16;
    if (device == "cpu")
        return cpu;
    try {
        return has_nvidia_driver() && gpu().count() > 0 ? open_gpu(0, precision) : cpu;
    } catch (const std::exception& error) {
        cpu.notice = "The CPU is used. " + reason_of(error);
        return cpu;
    }
}

void synchronize(const Compute& compute) {
    if (!compute.device.is_cpu())
        gpu().synchronize();
}

Packed::Packed(const Tensors& tensors, at::Device device) {
    constexpr int64_t alignment = 64;
    std::vector<int64_t> offsets{0};
    for (const Tensor& tensor : tensors)
        offsets.push_back(offsets.back() +
                          kernels::parts_of(tensor.numel(), alignment) * alignment);
    whole = at::zeros({offsets.back()}, device);
    for (size_t i = 0; i < tensors.size(); ++i)
        parts.push_back(whole.narrow(0, offsets[i], tensors[i].numel()).view(tensors[i].sizes()));
}

Tensor move_into_one_tensor(const torch::nn::Module& module, at::Device device) {
    const at::NoGradGuard no_grad;
    Tensors tensors = module.parameters();
    for (const Tensor& buffer : module.buffers())
        tensors.push_back(buffer);
    const Packed packed(tensors, device);
    for (size_t i = 0; i < tensors.size(); ++i)
        tensors[i].set_data(packed.parts[i].copy_(tensors[i]));
    return packed.whole;
}

bool might_fit_in_parts(const std::exception& error) {
    // cuDNN swallows the lack of memory for a workspace, and then finds no algorithm.
    return is_out_of_memory(error) || mentions(error, {"unable to find an engine"});
}

std::string reason_of(const std::exception& error) {
    if (is_out_of_gpu_memory(error))
        return "The GPU ran out of memory. Close other programs that use it, or choose a smaller "
               "image size or model.";
    if (is_out_of_memory(error))
        return "Out of memory. Use a smaller batch, image size or model.";
    const std::string text = error.what();
    return text.substr(0, text.find('\n'));
}

} // namespace fvrt
