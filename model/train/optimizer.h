#pragma once

#include "model/nn/network.h"
#include "model/train/crew.h"
#include "model/train/gradients.h"
#include "model/train/recipe.h"

namespace fvrt {

/// A matrix with the same singular vectors and singular values near 1, by Newton-Schulz steps.
Tensor orthogonalised(const Tensor& matrix);

/// AdamW, with Muon on the hidden matrices where the recipe asks for it.
class Optimizer {
public:
    Optimizer(const torch::nn::Module& network, const Recipe& recipe);

    /// The moments, sharing their memory.
    NamedTensors state() const;

    /// Clips the gradients and makes update number `step`, counted from 0. Returns a boolean scalar
    /// on the device: false, with nothing changed, if `loss` or a gradient is not finite.
    Tensor step(const Gradients& gradients, const Tensor& loss, int64_t step, double learning_rate,
                Crew& crew);

private:
    struct Slot {
        std::string name;
        Tensor parameter;
        Tensor momentum;
        Tensor variance; ///< undefined for Muon
        double decay = 0;
        double gain = 1; ///< its learning rate over the run's
    };

    void adamw(const std::vector<size_t>& slots, const Tensors& gradients, const Tensor& applied,
               int64_t step, double rate) const;
    void muon(const Slot& slot, const Tensor& gradient, const Tensor& applied, double rate) const;

    Recipe m_recipe;
    std::vector<Slot> m_slots; ///< in the order of the network's parameters
    /// Slots updated together: AdamW's with equal settings, then each of Muon's, largest first.
    std::vector<std::vector<size_t>> m_tasks;
};

} // namespace fvrt
