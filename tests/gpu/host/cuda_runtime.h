#pragma once

// Stands in for CUDA's header, so that the kernels' own source compiles and runs on the host.
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>

#define __host__
#define __device__
#define __global__
#define __shared__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __align__(bytes) __attribute__((aligned(bytes)))

struct dim3 {
    dim3(unsigned first = 1, unsigned second = 1, unsigned third = 1) noexcept
        : x(first), y(second), z(third) {}
    unsigned x, y, z;
};
extern dim3 threadIdx, blockIdx, blockDim;

void __syncthreads();
float __shfl_xor_sync(unsigned mask, float value, int distance);

inline void atomicAdd(float* target, float value) {
    *target += value;
}
inline float rsqrtf(float x) {
    return 1 / std::sqrt(x);
}
inline float __uint_as_float(unsigned bits) {
    return std::bit_cast<float>(bits);
}

/// A fault's description, or null.
using cudaError_t = const char*;
constexpr cudaError_t cudaSuccess = nullptr;
inline const char* cudaGetErrorString(cudaError_t error) {
    return error;
}

struct cudaLaunchConfig_t {
    dim3 gridDim;
    dim3 blockDim;
    std::size_t dynamicSmemBytes;
    struct CUstream_st* stream;
};

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
    return run_grid(*config, [&] { kernel(arguments...); });
}
