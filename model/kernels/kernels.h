#pragma once

#include "model/kernels/geometry.h"

// The CPU kernels. Each is written once, compiled for every instruction set and chosen at run
// time. Arrays are dense float32 with channels last. A call does one thread's share of the work.
namespace fvrt::kernels {

/// A half-open range of rows or channels.
struct Span {
    Index begin = 0;
    Index end = 0;
};

constexpr Index scan_chunk = 32;         ///< steps between two saved states
constexpr Index scan_channel_block = 16; ///< channel counts and spans are multiples of this

/// One image's scan.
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

/// y = activation(3x3 convolution of x with zero padding) * gate. Rows count through the batch.
struct DepthwiseProblem {
    MapShape shape;
    const float* x;
    const float* taps; ///< [9, C]
    const float* bias;
    const float* gate; ///< may be null
    Activation activation;
};

void depthwise_forward(const DepthwiseProblem& problem, Span rows, float* y);
/// Adds the gradients of the nine taps and then of the bias to `sums` [10, C]. Unless the
/// convolution is plain, writes `g`, the gradient ahead of the activation, and the gate's.
void depthwise_backward(const DepthwiseProblem& problem, Span rows, const float* grad_y, float* g,
                        float* grad_gate, float* sums);

/// Adds the sums of (x - first row) and of its square to `sums` [2, C].
void moment_sums(Index channels, Span rows, const float* x, float* sums);

/// y = activation((x - mean) * scale + bias), all three per channel.
struct Normalisation {
    Index channels = 0;
    const float* mean;
    const float* scale;
    const float* bias;
    Activation activation;
};

void norm_forward(const Normalisation& norm, Span rows, const float* x, float* y);
/// Writes g, the gradient ahead of the activation, and adds the sums of g and of g * (x - mean)
/// to `sums` [2, C].
void norm_activation_grad(const Normalisation& norm, Span rows, const float* x, const float* grad_y,
                          float* g, float* sums);
/// In place: g = (g - offset - slope * (x - mean)) * scale, with `terms` [2, C] = offset, slope.
void norm_input_grad(const Normalisation& norm, Span rows, const float* x, const float* terms,
                     float* g);

/// y = LayerNorm(x) * GELU(gate)
struct LayerNormProblem {
    Index channels = 0;
    const float* x;
    const float* weight;
    const float* bias;
    const float* gate; ///< may be null
    float eps = 0;
};

void layer_norm_forward(const LayerNormProblem& problem, Span rows, float* y);
/// Adds the gradients of the weight and then of the bias to `sums` [2, C].
void layer_norm_backward(const LayerNormProblem& problem, Span rows, const float* grad_y,
                         float* grad_x, float* grad_gate, float* sums);

/// One image: x [H, W, C] and weights [H, W, 4, 25] give y [2H, 2W, C]. `rows` are x's.
void carafe_forward(MapShape shape, Span rows, const float* x, const float* weights, float* y);
/// Adds to `grad_x` and `grad_weights`.
void carafe_backward(MapShape shape, const float* x, const float* weights, const float* grad_y,
                     float* grad_x, float* grad_weights);

/// The whole batch's tensors, or their gradients, for one level of a deformable sampling.
template <typename T>
struct SamplingTensors {
    T* locations; ///< [B, queries, heads, levels * points, 2]
    T* weights;   ///< [B, queries, heads, levels * points]
    T* map;       ///< [B, H, W, C]
};

struct SamplingProblem {
    const SamplingShape& shape;
    Index image = 0;
    Index level = 0;
    SamplingTensors<const float> in;
};

/// Adds one image's and level's part to `y` [heads, B, queries, columns].
void sampling_forward(const SamplingProblem& problem, float* y);
void sampling_backward(const SamplingProblem& problem, const float* grad_y,
                       const SamplingTensors<float>& grad);

} // namespace fvrt::kernels
