#pragma once

#include "model/kernels/geometry.h"
#include "model/nn/config.h"
#include "model/nn/pass.h"

// The basic layers. Feature maps are [B, H, W, C]; weights are float32 and have PyTorch's usual
// shapes. A layer computes in the type of its input, which is how precision is mixed.
namespace fvrt {

using kernels::Activation;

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
};
using LayerPtr = std::shared_ptr<Layer>;

/// Applies one layer after another.
Tensor chained(const std::vector<LayerPtr>& layers, Tensor x, Pass& pass);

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
class Conv : public Layer {
public:
    explicit Conv(const ConvShape& shape);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    /// The two halves of a 1x1 convolution's output channels, each dense, and each padded with
    /// channels of zeros to an aligned width. Depthwise and 1x1 convolutions accept that padding.
    std::pair<Tensor, Tensor> forward_halves(const Tensor& x, Pass& pass) const;
    const Tensor& weight() const { return m_weight; }

private:
    ConvShape m_shape;
    Tensor m_weight;
    Tensor m_bias;
};

class Linear : public Layer {
public:
    Linear(int64_t in, int64_t out);
    Tensor forward(const Tensor& x, Pass& pass) const override;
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

class Depthwise : public Layer {
public:
    explicit Depthwise(int64_t channels, Activation activation = Activation::None);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    /// activation(convolution + x) * gate
    Tensor forward_gated(const Tensor& x, const Tensor& gate, Pass& pass) const;
    /// The convolution, then `norm`. Neither may have an activation.
    Tensor forward_normalised(const Tensor& x, const BatchNorm& norm, Pass& pass) const;

private:
    /// `adjust` changes the taps [9, C] and the bias beforehand.
    Tensor convolve(const Tensor& x, const Tensor& gate, Pass& pass,
                    const std::function<Tensors(const Tensor&, const Tensor&)>& adjust) const;

    Activation m_activation;
    Tensor m_weight;
    Tensor m_bias;
};

class LayerNorm : public Layer {
public:
    explicit LayerNorm(int64_t channels, double eps = 1e-5);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    /// The norm of float32 `x`, times the GELU of `gate`.
    Tensor forward_gated(const Tensor& x, const Tensor& gate) const;
    double eps() const { return m_eps; }
    const Tensor& weight() const { return m_weight; }
    const Tensor& bias() const { return m_bias; }

private:
    double m_eps;
    Tensor m_weight;
    Tensor m_bias;
};

/// Convolution, BatchNorm, activation.
class ConvNorm : public Layer {
public:
    explicit ConvNorm(const ConvShape& shape, Activation activation = Activation::Silu,
                      double eps = own_norm_eps);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    /// The matrix and shift that it comes to for `x`, if it is 1x1 with no bias or activation.
    /// A batch's statistics follow from the mean and covariance of x.
    Tensors affine(const Tensor& x, Pass& pass) const;

private:
    std::shared_ptr<Conv> m_conv;
    std::shared_ptr<BatchNorm> m_norm;
};

/// Linear layers with ReLU between them.
class Mlp : public Layer {
public:
    explicit Mlp(const std::vector<int64_t>& widths);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    /// With the last layer in float32, as boxes need.
    Tensor forward_precisely(const Tensor& x, Pass& pass) const;
    Linear& last() { return *m_layers.back(); }

private:
    Tensor hidden(const Tensor& x, Pass& pass) const;

    std::vector<std::shared_ptr<Linear>> m_layers;
};

/// Uniform within 1 / sqrt(fan-in), PyTorch's default for weights and biases.
Tensor initial_weights(at::IntArrayRef shape, int64_t fan_in);

} // namespace fvrt
