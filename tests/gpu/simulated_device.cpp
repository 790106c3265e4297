#include "tests/gpu/simulated_device.h"

#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

namespace fvrt::simulated {
namespace {

constexpr auto kind = c10::DeviceType::PrivateUse1;
constexpr std::align_val_t alignment{64};

thread_local bool in_fallback = false;
std::vector<std::pair<Tensor, Tensor>> downloads; ///< target, values

struct Allocation {
    explicit Allocation(size_t bytes) : size(bytes), data(operator new(bytes, alignment)) {
        std::memset(data, 0xff, size);
        usage().peak = std::max<int64_t>(usage().peak, usage().bytes += size);
    }
    ~Allocation() {
        usage().bytes -= size;
        operator delete(data, alignment);
    }

    size_t size;
    void* data;
};

struct Memory : at::Allocator {
    at::DataPtr allocate(size_t bytes) override {
        TORCH_CHECK_WITH(OutOfMemoryError, usage().bytes + std::int64_t(bytes) <= usage().limit,
                         "CUDA out of memory.");
        auto* owner = new Allocation(bytes);
        return {owner->data, owner, [](void* p) { delete static_cast<Allocation*>(p); }, device()};
    }
    void copy_data(void* to, const void* from, size_t bytes) const override {
        default_copy_data(to, from, bytes);
    }
} memory;

struct Hooks : at::PrivateUse1HooksInterface {
    bool isBuilt() const override { return true; }
    bool isAvailable() const override { return true; }
    bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
    at::Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
};

struct Guard : c10::impl::NoOpDeviceGuardImpl<kind> {
    at::Device getDevice() const override { return device(); }
    at::Device exchangeDevice(at::Device) const override { return device(); }
    c10::Stream getStream(at::Device) const noexcept override {
        return c10::Stream(c10::Stream::DEFAULT, device());
    }
    c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return stream; }
    void record(void**, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {}
    void block(void*, const c10::Stream&) const override {}
};

Tensor on_host(const Tensor& t) {
    return t.is_cpu() ? t : at::from_blob(t.data_ptr(), t.sizes(), t.strides(), t.scalar_type());
}

Tensor empty(at::IntArrayRef size, std::optional<at::ScalarType> type, std::optional<at::Layout>,
             std::optional<at::Device>, std::optional<bool>,
             std::optional<at::MemoryFormat> format) {
    return at::detail::empty_generic(size, &memory,
                                     c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                     type.value_or(at::kFloat), format);
}

Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef stride,
                     std::optional<at::ScalarType> type, std::optional<at::Layout>,
                     std::optional<at::Device>, std::optional<bool>) {
    return at::detail::empty_strided_generic(size, stride, &memory,
                                             c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                             type.value_or(at::kFloat));
}

Tensor transfer(const Tensor& from, const Tensor& to, bool asynchronous) {
    const bool crosses = from.is_cpu() != to.is_cpu() && !in_fallback;
    if (crosses && !asynchronous)
        wait();
    if (crosses && asynchronous && to.is_cpu()) {
        downloads.emplace_back(to, on_host(from).clone());
        return to.fill_(-1);
    }
    on_host(to).copy_(on_host(from));
    return to;
}

Tensor resize_and_copy(const Tensor& from, const Tensor& to) {
    return transfer(from, at::native::resize_(to, from.sizes()), false);
}

void fall_back(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
    const std::string& name = op.schema().name();
    for (const c10::IValue& argument : torch::jit::last(stack, op.schema().arguments().size()))
        argument.visit([&](const c10::IValue& part) {
            TORCH_CHECK(!part.isTensor() || !part.toTensor().defined() ||
                            !part.toTensor().is_cpu() || part.toTensor().dim() == 0,
                        name, " got a tensor that is not on the device");
            return part.isTensor();
        });
    // On a GPU, these wait because their result, or its shape, goes to the host.
    if (op.hasTag(at::Tag::data_dependent_output) || name == "aten::nonzero" ||
        name == "aten::masked_select")
        wait();
    in_fallback = true;
    const auto leave = c10::make_scope_exit([] { in_fallback = false; });
    at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
}

} // namespace

Usage& usage() {
    static Usage shared;
    return shared;
}

at::Device device() {
    return {kind, 0};
}

void wait() {
    ++usage().waits;
    for (const auto& [target, values] : std::exchange(downloads, {}))
        target.copy_(values);
}

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

TORCH_LIBRARY_IMPL(_, PrivateUse1, m) {
    c10::register_privateuse1_backend("simulated");
    c10::SetAllocator(kind, &memory);
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    m.fallback(torch::CppFunction::makeFromBoxedFunction<fall_back>());
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, m) {
    m.impl("empty.memory_format", empty);
    m.impl("empty_strided", empty_strided);
    m.impl("_copy_from", transfer);
    m.impl("_copy_from_and_resize", resize_and_copy);
    m.impl("resize_", at::native::resize_);
    m.impl("as_strided", at::native::as_strided_tensorimpl);
    m.impl("_has_compatible_shallow_copy_type", [](const Tensor&, const Tensor&) { return true; });
    m.impl("unfold", at::native::unfold);
    m.impl("view", at::native::view);
    m.impl("_reshape_alias", at::native::_reshape_alias);
    for (const char* name : {"convolution", "convolution_backward"})
        m.impl(name, torch::CppFunction::makeFromBoxedFunction<fall_back>());
}

} // namespace fvrt::simulated
