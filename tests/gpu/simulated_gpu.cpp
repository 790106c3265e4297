// Takes the place of cuda/runtime.cpp, with five kinds of GPU that are all the simulated device.
#include "cuda/backend.h"
#include "model/device/gpu.h"
#include "tests/gpu/simulated_device.h"

#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>

namespace fvrt::simulated {
namespace {

/// Sums through the ranks' store, since PyTorch's wheel lacks the headers that Gloo needs.
class StoreBackend : public c10d::Backend {
public:
    StoreBackend(c10::intrusive_ptr<c10d::Store> store, int rank, int ranks)
        : Backend(rank, ranks), m_store(std::move(store)) {}

    c10::intrusive_ptr<c10d::Work> allreduce(Tensors& tensors,
                                             const c10d::AllreduceOptions&) override {
        // The store takes 8 MB in a message.
        for (const Tensor& part :
             at::from_blob(tensors.at(0).data_ptr(), tensors[0].numel()).split(1 << 20))
            sum(part);
        return c10::make_intrusive<Done>();
    }

private:
    void sum(const Tensor& part) {
        const auto key = [&](int from, int to) {
            return c10::str("sum/", m_sums, '/', from, '/', to);
        };
        const auto* bytes = static_cast<const uint8_t*>(part.data_ptr());
        for (int rank = 0; rank < size_; ++rank)
            m_store->set(key(rank_, rank), std::vector(bytes, bytes + part.nbytes()));
        part.zero_();
        for (int rank = 0; rank < size_; ++rank) {
            part.add_(at::from_blob(m_store->get(key(rank, rank_)).data(), part.sizes()));
            m_store->deleteKey(key(rank, rank_));
        }
        ++m_sums;
    }

    struct Done : c10d::Work {
        Done() { finish(); }
    };

    c10::intrusive_ptr<c10d::Store> m_store;
    int64_t m_sums = 0;
};

class SimulatedGpu : public Gpu {
public:
    const ops::Backend& backend() const override { return m_backend; }
    int count() const override { return 5; }

    GpuInfo describe(int index) const override {
        const std::array<std::pair<const char*, int>, 5> kinds{
            {{"Simulated", 90}, {"Simulated", 90}, {"Older", 75}, {"Faulty", 90}, {"Oldest", 61}}};
        return {index, kinds.at(index).first, kinds.at(index).second, usage().limit - usage().bytes,
                usage().limit};
    }

    at::Device select(int index) const override {
        m_backend = cuda::backend();
        if (describe(index).name == "Faulty")
            m_backend.carafe.forward = [](ops::Inputs in, const ops::Settings& settings) {
                return ops::Output{cuda::backend().carafe.forward(in, settings).value * 1.05};
            };
        return device();
    }

    void synchronize() const override { wait(); }
    int64_t peak_bytes() const override { return usage().peak.exchange(usage().bytes); }

    std::function<void()> record(const std::function<void()>& work) const override {
        work();
        const int64_t waits = usage().waits;
        work();
        TORCH_CHECK(usage().waits == waits, "work that waits for the device cannot be recorded");
        return work;
    }

    c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store,
                                              int rank, int ranks) const override {
        return c10::make_intrusive<StoreBackend>(store, rank, ranks);
    }

private:
    mutable ops::Backend m_backend = cuda::backend();
};

} // namespace
} // namespace fvrt::simulated

fvrt::cuda::Stream fvrt::cuda::stream_of(const Tensor& /*tensor*/) {
    return nullptr;
}

const fvrt::Gpu* fvrt_gpu() {
    static const fvrt::simulated::SimulatedGpu gpu;
    return &gpu;
}
