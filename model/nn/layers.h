#pragma once

#include "model/torch.h"

// The basic layers. Feature maps are [B, H, W, C]; weights have PyTorch's usual shapes.
namespace fvrt {

/// A batch's statistics, waiting to enter a BatchNorm's running ones.
struct NormUpdate {
    Tensor running_mean;
    Tensor running_variance;
    Tensor moments; ///< [2, C]
    int64_t samples = 0;
};

/// The state of one forward pass. Modules keep none, so threads can share a network, and a step
/// that turns out non-finite leaves no trace.
struct Pass {
    bool training = false;
    std::vector<NormUpdate> norm_updates = {};
    int64_t multiply_adds = 0; ///< of convolutions and linear layers
};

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

enum class Bias { Without, With };
enum class Activation { None, Silu };

struct ConvShape {
    int64_t in = 0;
    int64_t out = 0;
    Bias bias = Bias::Without;
    int64_t kernel = 1;
    int64_t stride = 1;
};

class Conv : public Layer {
public:
    explicit Conv(const ConvShape& shape);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    /// The two halves of a 1x1 convolution's output channels, each dense.
    std::pair<Tensor, Tensor> forward_halves(const Tensor& x, Pass& pass) const;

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

private:
    Tensor m_weight;
    Tensor m_bias;
};

class Depthwise : public Layer {
public:
    explicit Depthwise(int64_t channels);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    /// The convolution plus x, in one pass.
    Tensor forward_residual(const Tensor& x, Pass& pass) const;

private:
    Tensor m_weight;
    Tensor m_bias;
};

class BatchNorm : public Layer {
public:
    explicit BatchNorm(int64_t channels, Activation activation = Activation::None);
    Tensor forward(const Tensor& x, Pass& pass) const override;

private:
    Activation m_activation;
    Tensor m_weight;
    Tensor m_bias;
    Tensor m_mean;
    Tensor m_variance;
};

class LayerNorm : public Layer {
public:
    explicit LayerNorm(int64_t channels, double eps = 1e-5);
    Tensor forward(const Tensor& x, Pass& pass) const override;

private:
    double m_eps;
    Tensor m_weight;
    Tensor m_bias;
};

/// Convolution, BatchNorm, activation.
class ConvNorm : public Layer {
public:
    explicit ConvNorm(const ConvShape& shape, Activation activation = Activation::Silu);
    Tensor forward(const Tensor& x, Pass& pass) const override;

private:
    LayerPtr m_conv;
    LayerPtr m_norm;
};

/// Linear layers with ReLU between them.
class Mlp : public Layer {
public:
    explicit Mlp(const std::vector<int64_t>& widths);
    Tensor forward(const Tensor& x, Pass& pass) const override;
    Linear& last() { return *m_layers.back(); }

private:
    std::vector<std::shared_ptr<Linear>> m_layers;
};

/// Uniform within 1 / sqrt(fan-in), PyTorch's default for weights and biases.
Tensor initial_weights(at::IntArrayRef shape, int64_t fan_in);

} // namespace fvrt
