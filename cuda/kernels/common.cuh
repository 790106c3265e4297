#pragma once

#include "cuda/kernels/kernels.h"

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <type_traits>

// Loads, activations, warp sums and launches. Two rules let the tests run these kernels on the
// host and detect a misuse: shared memory is always `shared_floats`, and no thread returns while
// a barrier or shuffle of its block or warp is still to come.
namespace fvrt::cuda {

using kernels::parts_of;

extern __shared__ __align__(16) float shared_floats[];

constexpr int warp = 32;
constexpr unsigned whole_warp = 0xffffffffU;

__device__ inline float widen(float value) {
    return value;
}

__device__ inline float widen(Bfloat16 value) {
    return __uint_as_float(static_cast<unsigned>(value.bits) << 16);
}

template <typename T>
__device__ inline T narrow(float value) {
    if constexpr (std::is_same_v<T, float>)
        return value;
    else
        return {__bfloat16_as_ushort(__float2bfloat16(value))};
}

/// N neighbouring values, which move in one memory access.
template <int N, typename T = float>
struct alignas(N * sizeof(T)) Pack {
    T values[N];

    __device__ T& operator[](int i) { return values[i]; }
    __device__ const T& operator[](int i) const { return values[i]; }
};

/// The pack of value(0) to value(N - 1).
template <int N, typename Value>
__device__ __forceinline__ Pack<N> each(const Value& value) {
    Pack<N> pack;
#pragma unroll
    for (int i = 0; i < N; ++i)
        pack[i] = value(i);
    return pack;
}

template <int N, typename T>
__device__ __forceinline__ Pack<N> load(const T* from) {
    const Pack<N, T> pack = *reinterpret_cast<const Pack<N, T>*>(from);
    return each<N>([&](int i) { return widen(pack[i]); });
}

template <int N, typename T>
__device__ __forceinline__ void store(const Pack<N>& values, T* to) {
    Pack<N, T> pack;
#pragma unroll
    for (int i = 0; i < N; ++i)
        pack[i] = narrow<T>(values[i]);
    *reinterpret_cast<Pack<N, T>*>(to) = pack;
}

/// sum += a * b
template <int N>
__device__ __forceinline__ void accumulate(Pack<N>& sum, const Pack<N>& a, const Pack<N>& b) {
    sum = each<N>([&](int i) { return sum[i] + a[i] * b[i]; });
}

template <int N>
__device__ __forceinline__ void accumulate(Pack<N>& sum, const Pack<N>& a, float b = 1) {
    sum = each<N>([&](int i) { return sum[i] + a[i] * b; });
}

template <int N>
__device__ __forceinline__ float dot(const Pack<N>& a, const Pack<N>& b) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < N; ++i)
        sum += a[i] * b[i];
    return sum;
}

__device__ inline float sigmoid(float x) {
    return 1 / (1 + exp2f(-kernels::log2e * x));
}

struct Activated {
    float value;
    float slope;
};

__device__ __forceinline__ Activated activate(Activation activation, float x) {
    if (activation == Activation::None)
        return {x, 1};
    if (activation == Activation::Relu)
        return x <= 0 ? Activated{0, 0} : Activated{x, 1};
    if (activation == Activation::Silu) {
        const float s = sigmoid(x);
        return {x * s, s + x * s * (1 - s)};
    }
    const float below = 0.5F + 0.5F * erff(0.70710678F * x);
    return {x * below, below + x * 0.39894228F * exp2f(-0.5F * kernels::log2e * x * x)};
}

/// The sum over each group of `lanes` neighbouring lanes, a power of two.
__device__ inline float lane_sum(float value, int lanes = warp) {
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(whole_warp, value, distance);
    return value;
}

/// This thread's number in a one-dimensional grid.
__device__ inline Index thread_number() {
    return static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x;
}

struct Grid {
    dim3 blocks;
    dim3 threads;
    Index shared_floats = 0;
};

/// At least `count` threads, in whole blocks.
inline Grid linear_grid(Index count, unsigned block = 128) {
    return {dim3(static_cast<unsigned>(parts_of<Index>(count, block))), dim3(block)};
}

template <typename... Parameters, typename... Arguments>
void launch(const char* name, void (*kernel)(Parameters...), const Grid& grid, Stream stream,
            const Arguments&... arguments) {
    cudaLaunchConfig_t config{};
    config.gridDim = grid.blocks;
    config.blockDim = grid.threads;
    config.dynamicSmemBytes = grid.shared_floats * sizeof(float);
    config.stream = stream;
    if (const cudaError_t status = cudaLaunchKernelEx(&config, kernel, arguments...);
        status != cudaSuccess)
        throw std::runtime_error(std::string("CUDA error: ") + cudaGetErrorString(status) +
                                 ", in " + name);
}

/// Calls use(width), a constant: 4 if rows of `channels` in all these arrays allow such packs,
/// and otherwise 1.
template <typename Use, typename... T>
void with_pack_width(Index channels, const Use& use, const T*... arrays) {
    if (channels % 4 == 0 &&
        (... && (reinterpret_cast<std::uintptr_t>(arrays) % (4 * sizeof(T)) == 0)))
        use(std::integral_constant<int, 4>());
    else
        use(std::integral_constant<int, 1>());
}

} // namespace fvrt::cuda
