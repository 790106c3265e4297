// Runs a block's threads as fibers that take turns at barriers and shuffles. Their order alternates
// between blocks, so a missing barrier shows as a wrong result. Shared memory starts as NaN.
#include "tests/gpu/host/cuda_runtime.h"

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <sanitizer/asan_interface.h>

#include <array>
#include <cstring>
#include <mutex>
#include <vector>

dim3 threadIdx, blockIdx, blockDim;

namespace fvrt::cuda {
alignas(16) float shared_floats[48 * 1024 / 4];
} // namespace fvrt::cuda

namespace {

using boost::context::fiber;
using fvrt::cuda::shared_floats;

constexpr unsigned warp = 32;

struct Barrier {
    unsigned arrived = 0;
    unsigned round = 0;
};

struct Warp {
    Barrier barrier;
    std::array<std::array<float, warp>, 2> values; ///< for even and odd rounds
};

struct Block {
    unsigned size = 0;
    Barrier barrier = {};
    std::array<Warp, 32> warps = {};
    unsigned running = 0;
    bool moved = false;
    fiber* scheduler = nullptr;
};
Block* block = nullptr;

void wait_at(Barrier& barrier, unsigned expected) {
    const unsigned round = barrier.round;
    block->moved = true;
    if (++barrier.arrived == expected)
        barrier = {0, round + 1};
    for (fiber* scheduler = block->scheduler; barrier.round == round; block->scheduler = scheduler)
        *scheduler = std::move(*scheduler).resume();
}

/// Returns whether every thread came to its end.
bool run_block(const std::function<void()>& thread, bool reversed) {
    static boost::context::pooled_fixedsize_stack stacks(std::size_t{64} << 10);
    Block state{blockDim.x * blockDim.y};
    block = &state;
    std::vector<fiber> fibers;
    fibers.reserve(state.size);
    for (unsigned i = 0; i < state.size; ++i)
        fibers.emplace_back(std::allocator_arg, stacks, [&](fiber&& scheduler) {
            state.scheduler = &scheduler;
            thread();
            state.moved = true;
            return std::move(scheduler);
        });
    do {
        state.moved = false;
        for (unsigned i = 0; i < state.size; ++i) {
            state.running = reversed ? state.size - 1 - i : i;
            threadIdx = {state.running % blockDim.x, state.running / blockDim.x, 0};
            if (fiber& next = fibers[state.running])
                next = std::move(next).resume();
        }
    } while (state.moved);
    return std::ranges::none_of(fibers, [](const fiber& f) { return static_cast<bool>(f); });
}

} // namespace

void __syncthreads() {
    wait_at(block->barrier, block->size);
}

float __shfl_xor_sync(unsigned /*mask*/, float value, int distance) {
    const unsigned lane = block->running % warp;
    Warp& own = block->warps[block->running / warp];
    std::array<float, warp>& values = own.values[own.barrier.round % 2];
    values[lane] = value;
    wait_at(own.barrier, warp);
    return values.at(lane ^ distance);
}

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
    const auto [x, y, z] = config.gridDim;
    const unsigned threads = config.blockDim.x * config.blockDim.y;
    if (std::min({x, y, z, threads}) == 0 || std::max(y, z) > 65535 || threads > 1024 ||
        config.blockDim.z != 1 || config.dynamicSmemBytes > sizeof shared_floats)
        return "invalid configuration argument";
    static std::mutex mutex;
    static bool reversed = false;
    const std::lock_guard lock(mutex);
    ASAN_POISON_MEMORY_REGION(shared_floats, sizeof shared_floats);
    ASAN_UNPOISON_MEMORY_REGION(shared_floats, config.dynamicSmemBytes);
    blockDim = config.blockDim;
    for (unsigned number = 0; number < x * y * z; ++number) {
        blockIdx = {number % x, number / x % y, number / x / y};
        std::memset(shared_floats, 0xff, config.dynamicSmemBytes);
        if (!run_block(thread, reversed = !reversed))
            return "threads wait at a barrier or shuffle that others never reach";
    }
    return cudaSuccess;
}
