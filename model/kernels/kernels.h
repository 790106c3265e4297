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
    const float* skip;
};

/// A stretch of one direction. Chunks are numbered along directions 0 and 1, so that the same
/// chunk of the reverse direction has the same pixels.
struct ScanLeg {
    Index direction = 0;
    Span chunks;
    Span channels;
    float* carried; ///< [16, E]: the state, or its gradient, from one leg to the next
    bool first;     ///< on its pixels: it writes them, with the skip term, where later ones add
};

/// `saved` is null or receives [4, chunks, 16, E] states.
void scan_forward(const ScanProblem& problem, const ScanLeg& leg, float* y, float* saved);

struct ScanGradients {
    const float* saved;
    const float* y;
    ScanTensors<float> of; ///< `projected` is written, and the parameters' are added to
    float* skip;           ///< [4, E], added to
};

void scan_backward(const ScanProblem& problem, const ScanLeg& leg, const ScanGradients& grad);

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
/// One row, which the problem's `x` and `gate` point to.
void depthwise_row(const DepthwiseProblem& problem, const float* above, const float* below,
                   float* y);
/// Adds the gradients of the nine taps and then of the bias to `sums` [10, C]. Unless the
/// convolution is plain, writes `g`, the gradient ahead of the activation, and the gate's.
void depthwise_backward(const DepthwiseProblem& problem, Span rows, const float* grad_y, float* g,
                        float* grad_gate, float* sums);

/// Adds the sum of each channel to `sums` [C].
void column_sums(Index channels, Span rows, const float* x, float* sums);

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

/// One image: x [H, W, C] and logits [H, W, 25, 4] give y [2H, 2W, C]. `rows` are x's.
void carafe_forward(MapShape shape, Span rows, const float* x, const float* logits, float* y);
/// Adds to `grad_x`, and writes `grad_logits`.
void carafe_backward(MapShape shape, const float* x, const float* logits, const float* grad_y,
                     float* grad_x, float* grad_logits);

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
    Span queries;
    SamplingTensors<const float> in;
};

/// Writes one image's and level's part of `y` [heads, B, queries, columns].
void sampling_forward(const SamplingProblem& problem, float* y);
void sampling_backward(const SamplingProblem& problem, const float* grad_y,
                       const SamplingTensors<float>& grad);

} // namespace fvrt::kernels
