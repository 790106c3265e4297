#pragma once

#include <cstdint>

// The CPU kernels. Each is written once, compiled for every instruction set and chosen at run
// time. Arrays are dense float32 with channels last. A call does one thread's share of the work.
namespace fvrt::kernels {

using Index = std::int64_t;

/// A half-open range of rows or channels.
struct Span {
    Index begin = 0;
    Index end = 0;
};

struct MapShape {
    Index height = 0;
    Index width = 0;
    Index channels = 0;
};

constexpr Index scan_directions = 4;
constexpr Index scan_states = 16;
constexpr Index scan_chunk = 32;         ///< steps between two saved states
constexpr Index scan_channel_block = 16; ///< channel counts and spans are multiples of this

/// The tensors of one image's scan, or their gradients. E is the channel count.
template <typename T>
struct ScanTensors {
    T* u;         ///< [H, W, E]
    T* projected; ///< [H, W, 4, rank + 32]: r, B and C of each direction
    T* w_dt;      ///< [4, rank, E]
    T* b_dt;      ///< [4, E]
    T* decay;     ///< [4, 16, E], equal to -exp(a_log)
};

struct ScanProblem {
    MapShape shape;
    Index rank = 0;
    ScanTensors<const float> in;
};

/// Adds all four directions to `y`. `saved` is null or receives [4, chunks, 16, E] states.
void scan_forward(const ScanProblem& problem, Span channels, float* y, float* saved);
/// Adds to every tensor of `grad`.
void scan_backward(const ScanProblem& problem, Span channels, const float* saved,
                   const float* grad_y, const ScanTensors<float>& grad);

/// 3x3 with zero padding. `rows` counts through the whole batch; `taps` is [9, C].
void depthwise_forward(MapShape shape, Span rows, const float* x, const float* taps,
                       const float* bias, float* y);
/// Adds the gradients of the nine taps and then of the bias to `grad` [10, C].
void depthwise_parameter_grad(MapShape shape, Span rows, const float* x, const float* grad_y,
                              float* grad);

/// Adds the sums of (x - first row) and of its square to `sums` [2, C].
void moment_sums(Index channels, Span rows, const float* x, float* sums);

/// y = activation((x - mean) * scale + bias), all three per channel.
struct Normalisation {
    Index channels = 0;
    const float* mean;
    const float* scale;
    const float* bias;
    bool silu = false;
};

void norm_forward(const Normalisation& norm, Span rows, const float* x, float* y);
/// Writes g, the gradient ahead of the activation, and adds the sums of g and of g * (x - mean)
/// to `sums` [2, C].
void norm_activation_grad(const Normalisation& norm, Span rows, const float* x, const float* grad_y,
                          float* g, float* sums);
/// In place: g = (g - offset - slope * (x - mean)) * scale, with `terms` [2, C] = offset, slope.
void norm_input_grad(const Normalisation& norm, Span rows, const float* x, const float* terms,
                     float* g);

/// One image: x [H, W, C] and weights [H, W, 4, 25] give y [2H, 2W, C]. `rows` are x's.
void carafe_forward(MapShape shape, Span rows, const float* x, const float* weights, float* y);
/// Adds to `grad_x` and `grad_weights`.
void carafe_backward(MapShape shape, const float* x, const float* weights, const float* grad_y,
                     float* grad_x, float* grad_weights);

template <typename T>
struct SamplingTensors {
    T* values;    ///< [tokens, heads, depth], levels one after another
    T* locations; ///< [queries, heads, levels * points, 2] as x, y from 0 to 1
    T* weights;   ///< [queries, heads, levels * points]
};

/// One image's multi-scale deformable sampling.
struct SamplingProblem {
    Index queries = 0;
    Index heads = 0;
    Index depth = 0;
    Index levels = 0;
    Index points = 0;
    const Index* level_sizes; ///< height, width of each level
    SamplingTensors<const float> in;
};

/// Adds one head's result to `y` [queries, heads, depth].
void sampling_forward(const SamplingProblem& problem, Index head, float* y);
/// Adds one head's gradients to `grad`.
void sampling_backward(const SamplingProblem& problem, Index head, const float* grad_y,
                       const SamplingTensors<float>& grad);

} // namespace fvrt::kernels
