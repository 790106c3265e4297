#pragma once

#include "model/kernels/geometry.h"
#include "model/nn/config.h"
#include "model/nn/pass.h"
#include "model/ops/linear.h"

// The basic layers. Feature maps are [B, H, W, C]; weights are float32 and have PyTorch's usual
// shapes. A layer computes in the type of its input, which is how precision is mixed.
namespace fvrt {

using kernels::Activation;
using ops::Finish;
using ops::Map;
using ops::Maps;

class Module : public torch::nn::Module {
protected:
    template <typename Child, typename... Arguments>
    std::shared_ptr<Child> add(const std::string& name, Arguments&&... arguments) {
        return register_module(name,
                               std::make_shared<Child>(std::forward<Arguments>(arguments)...));
    }

    /// Appends a child to `list`, named "<name>_<position>".
    template <typename Child, typename Base, typename... Arguments>
    void append(std::vector<std::shared_ptr<Base>>& list, const std::string& name,
                Arguments&&... arguments) {
        list.push_back(add<Child>(name + '_' + std::to_string(list.size()),
                                  std::forward<Arguments>(arguments)...));
    }
};

/// A module from one tensor to another.
class Layer : public Module {
public:
    virtual Tensor forward(const Tensor& x, Pass& pass) const = 0;
    /// forward() and then the finish, as part of a chain of maps if the layer is able.
    virtual Map flow(const Map& x, const Finish& finish, Pass& pass) const;
    /// On maps side by side, which a layer that begins with a product need not copy into one.
    virtual Map flow_joined(const Maps& maps, Pass& pass) const;
};
using LayerPtr = std::shared_ptr<Layer>;

/// A layer that is written in terms of maps.
class FlowLayer : public Layer {
public:
    Tensor forward(const Tensor& x, Pass& pass) const final { return flow(x, {}, pass).value(); }
    Map flow(const Map& x, const Finish& finish, Pass& pass) const override = 0;
};

/// Applies one layer after another, and finishes the last.
Map chained(const std::vector<LayerPtr>& layers, Map x, Pass& pass, const Finish& finish = {});

/// Gives a weight and a bias, which may be undefined.
using Weights = std::function<Tensors()>;

/// `maps`, side by side, through a matrix [out, in] and its bias. `owner` is as in Pass::derived().
Map product(const void* owner, const Weights& weights, const Maps& maps, const Finish& finish,
            Pass& pass);

class BatchNorm;

enum class Bias { Without, With };

struct ConvShape {
    int64_t in = 0;
    int64_t out = 0;
    Bias bias = Bias::Without;
    int64_t kernel = 1;
    int64_t stride = 1;
    bool depthwise = false;
};

/// Pads by half of its kernel, unless the kernel is as large as the stride.
class Conv : public FlowLayer {
public:
    explicit Conv(const ConvShape& shape);
    Map flow(const Map& x, const Finish& finish, Pass& pass) const override;
    /// With `weights` in place of its own, on `maps` side by side.
    Map flow_with(const Weights& weights, const Maps& maps, const Finish& finish, Pass& pass) const;
    /// The convolution, then `norm`, then the finish.
    Map flow_normalised(const Maps& maps, const BatchNorm& norm, const Finish& finish,
                        Pass& pass) const;
    /// The weight and bias that do the work of `norm` as well, with its running statistics.
    Tensors folded(const BatchNorm& norm) const;
    /// The two halves of a 1x1 convolution's output channels, each padded with zeros to a
    /// `multiple` of channels. Depthwise and 1x1 convolutions accept that padding.
    std::pair<Map, Map> flow_halves(const Map& x, int64_t multiple, Pass& pass) const;
    const Tensor& weight() const { return m_weight; }

private:
    Map convolve(const Weights& weights, const Map& x, const Finish& finish, Pass& pass) const;

    ConvShape m_shape;
    Tensor m_weight;
    Tensor m_bias;
};

class Linear : public FlowLayer {
public:
    Linear(int64_t in, int64_t out);
    Map flow(const Map& x, const Finish& finish, Pass& pass) const override;
    void init_xavier();
    /// Makes the output start as `bias` for every input.
    void init_constant(const Tensor& bias);
    void init_bias(double value);
    const Tensor& weight() const { return m_weight; }
    const Tensor& bias() const { return m_bias; }

private:
    Tensor m_weight;
    Tensor m_bias;
};

class BatchNorm : public Layer {
public:
    explicit BatchNorm(int64_t channels, Activation activation = Activation::None,
                       double eps = own_norm_eps);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    Activation activation() const { return m_activation; }

    /// The scale and shift that it comes to with its running statistics.
    Tensors affine() const;
    /// The same with a batch's `moments` [2, C], which are noted in `pass`.
    Tensors affine(const Tensor& moments, int64_t samples, Pass& pass) const;

private:
    Tensors affine(const Tensor& mean, const Tensor& variance) const;

    Activation m_activation;
    double m_eps;
    Tensor m_weight;
    Tensor m_bias;
    Tensor m_mean;
    Tensor m_variance;
};

class Depthwise : public FlowLayer {
public:
    explicit Depthwise(int64_t channels, Activation activation = Activation::None);
    Map flow(const Map& x, const Finish& finish, Pass& pass) const override;
    /// activation(convolution + x) * gate
    Map flow_gated(const Map& x, const Map& gate, Pass& pass) const;
    /// The convolution, then `norm`. Neither may have an activation.
    Map flow_normalised(const Map& x, const BatchNorm& norm, Pass& pass) const;

private:
    /// `adjust` changes the taps [9, C] and the bias beforehand.
    Map convolve(const Map& x, const Map& gate, Pass& pass,
                 const std::function<Tensors(const Tensor&, const Tensor&)>& adjust) const;

    Activation m_activation;
    Tensor m_weight;
    Tensor m_bias;
};

class LayerNorm : public FlowLayer {
public:
    explicit LayerNorm(int64_t channels, double eps = 1e-5);
    Map flow(const Map& x, const Finish& finish, Pass& pass) const override;
    /// The norm of float32 `x`, times the GELU of `gate`.
    Map flow_gated(const Map& x, const Map& gate) const;
    double eps() const { return m_eps; }
    const Tensor& weight() const { return m_weight; }
    const Tensor& bias() const { return m_bias; }

private:
    double m_eps;
    Tensor m_weight;
    Tensor m_bias;
};

/// Convolution, BatchNorm, activation.
class ConvNorm : public FlowLayer {
public:
    explicit ConvNorm(const ConvShape& shape, Activation activation = Activation::Silu,
                      double eps = own_norm_eps);
    Map flow(const Map& x, const Finish& finish, Pass& pass) const override;
    Map flow_joined(const Maps& maps, Pass& pass) const override;
    /// activation(this + other), for a 3x3 and a 1x1 that have no activation of their own.
    Tensor forward_beside(const ConvNorm& other, const Tensor& x, Activation activation,
                          Pass& pass) const;
    /// The matrix and shift that it comes to for `x`, if it is 1x1 with no bias or activation.
    /// A batch's statistics follow from the mean and covariance of x.
    Tensors affine(const Tensor& x, Pass& pass) const;

private:
    std::shared_ptr<Conv> m_conv;
    std::shared_ptr<BatchNorm> m_norm;
};

/// Linear layers with ReLU between them.
class Mlp : public FlowLayer {
public:
    explicit Mlp(const std::vector<int64_t>& widths);
    Map flow(const Map& x, const Finish& finish, Pass& pass) const override;
    /// With the last layer in float32, as boxes need.
    Tensor forward_precisely(const Tensor& x, Pass& pass) const;
    Linear& last() { return *m_layers.back(); }

private:
    Map hidden(const Map& x, Pass& pass) const;

    std::vector<std::shared_ptr<Linear>> m_layers;
};

/// Pads dimension `dim` with zeros up to `size`.
Tensor padded(const Tensor& tensor, int64_t dim, int64_t size);

/// Uniform within 1 / sqrt(fan-in), PyTorch's default for weights and biases.
Tensor initial_weights(at::IntArrayRef shape, int64_t fan_in);

} // namespace fvrt
