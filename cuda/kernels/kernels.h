#pragma once

#include "model/kernels/geometry.h"

struct CUstream_st;

// The CUDA kernels. A map's type T is float or Bfloat16; all arithmetic is float32. Arrays are
// dense, with channels last, and not empty. A call queues its launches on `stream` and throws
// std::runtime_error if one is refused. "Adds to" means that the caller zeroes that array first.
namespace fvrt::cuda {

using kernels::Activation;
using kernels::Index;
using kernels::MapShape;
using Stream = CUstream_st*;

struct Bfloat16 {
    std::uint16_t bits;
};

constexpr int scan_chunk = 64;        ///< steps scanned by one thread, and between two saved states
constexpr int largest_scan_rank = 56; ///< for which backward fits into shared memory

template <typename T>
struct ScanProblem {
    Index images;
    MapShape shape;
    int rank;
    kernels::ScanTensors<const T, const float> in;
    const float* skip;
    float* states; ///< [B, 4, chunks, 16, E]: at each chunk's start, once forward has run
    float* spans;  ///< [B, 4, chunks, E]: scratch
};

template <typename T>
void scan_forward(const ScanProblem<T>& problem, float* y, Stream stream);
/// Adds to `grad` and `grad_skip`. `carries` is scratch, as large as the states.
template <typename T>
void scan_backward(const ScanProblem<T>& problem, const float* grad_y, float* carries,
                   const kernels::ScanTensors<float>& grad, float* grad_skip, Stream stream);

/// y = activation(3x3 convolution of x with zero padding) * gate
template <typename T>
struct DepthwiseProblem {
    Index images;
    MapShape shape;
    const T* x;
    const float* taps; ///< [9, C]
    const float* bias;
    const T* gate; ///< may be null
    Activation activation;
};

template <typename T>
void depthwise_forward(const DepthwiseProblem<T>& problem, T* y, Stream stream);
/// Adds the gradients of the nine taps and then of the bias to `sums` [10, C]. `scratch` is as
/// large as x; it may be null if there is neither activation nor gate.
template <typename T>
void depthwise_backward(const DepthwiseProblem<T>& problem, const T* grad_y, T* scratch, T* grad_x,
                        T* grad_gate, float* sums, Stream stream);

/// Turns zeros [2, C] into each channel's mean and biased variance.
template <typename T>
void channel_moments(Index rows, Index channels, const T* x, float* moments, Stream stream);

template <typename T>
struct BatchNormProblem {
    Index rows;
    Index channels;
    const T* x;
    const float* weight;
    const float* bias;
    const float* moments; ///< [2, C]
    float eps;
    Activation activation;
    bool own_moments;
};

template <typename T>
void batch_norm_forward(const BatchNormProblem<T>& problem, T* y, Stream stream);
/// Adds the gradients of the weight and then of the bias to `sums` [2, C].
template <typename T>
void batch_norm_backward(const BatchNormProblem<T>& problem, const T* grad_y, T* grad_x,
                         float* sums, Stream stream);

/// y = LayerNorm(x) * GELU(gate). X is T or float.
template <typename X, typename T>
struct LayerNormProblem {
    Index rows;
    Index channels;
    const X* x;
    const float* weight;
    const float* bias;
    const T* gate; ///< may be null
    float eps;
};

template <typename X, typename T>
void layer_norm_forward(const LayerNormProblem<X, T>& problem, T* y, Stream stream);
/// Adds the gradients of the weight and then of the bias to `sums` [2, C]. `scratch` is [rows, 2].
template <typename X, typename T>
void layer_norm_backward(const LayerNormProblem<X, T>& problem, const T* grad_y, float* scratch,
                         X* grad_x, T* grad_gate, float* sums, Stream stream);

template <typename T>
struct CarafeProblem {
    Index images;
    MapShape shape;
    const T* x;
    const T* logits; ///< [B, H, W, 25, 4]
};

template <typename T>
void carafe_forward(const CarafeProblem<T>& problem, T* y, Stream stream);
/// `scratch` has the shape of the logits.
template <typename T>
void carafe_backward(const CarafeProblem<T>& problem, const T* grad_y, float* scratch, T* grad_x,
                     T* grad_logits, Stream stream);

/// The tensors of a deformable sampling, or their gradients.
template <typename Map, typename Float>
struct SamplingTensors {
    Float* locations; ///< [B, queries, heads, levels * points, 2]
    Float* weights;   ///< [B, queries, heads, levels * points]
    Map* maps[kernels::most_levels];
};

template <typename T>
struct SamplingProblem {
    kernels::SamplingShape shape;
    SamplingTensors<const T, const float> in;
};

/// y is [heads, B, queries, columns].
template <typename T>
void sampling_forward(const SamplingProblem<T>& problem, T* y, Stream stream);
/// Adds to the maps of `grad`, and writes the rest of it.
template <typename T>
void sampling_backward(const SamplingProblem<T>& problem, const T* grad_y,
                       const SamplingTensors<float, float>& grad, Stream stream);

/// boxes [images, count, 4] give `overlapped` [images, count].
void find_overlaps(Index images, Index count, const float* boxes, float iou, bool* overlapped,
                   Stream stream);

} // namespace fvrt::cuda
