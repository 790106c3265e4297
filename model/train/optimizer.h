#pragma once

#include "model/nn/network.h"
#include "model/train/crew.h"
#include "model/train/recipe.h"

namespace fvrt {

/// A matrix with the same singular vectors and singular values near 1, by Newton-Schulz steps.
Tensor orthogonalised(const Tensor& matrix);

/// AdamW, with Muon on the hidden matrices where the recipe asks for it.
class Optimizer {
public:
    Optimizer(const torch::nn::Module& network, const Recipe& recipe);

    /// The order in which step() takes gradients.
    std::vector<Tensor> parameters() const;
    /// The moments, sharing their memory.
    NamedTensors state() const;

    /// Clips the gradients and makes update number `step`, counted from 0.
    /// Returns false, having changed nothing, if a gradient is not finite.
    bool step(const std::vector<Tensor>& gradients, int64_t step, double learning_rate, Crew& crew);

private:
    struct Slot {
        std::string name;
        Tensor parameter;
        Tensor momentum;
        Tensor variance; ///< undefined for Muon
        double decay = 0;
    };

    Recipe m_recipe;
    std::vector<Slot> m_slots;
};

} // namespace fvrt
