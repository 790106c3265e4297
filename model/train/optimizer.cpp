#include "model/train/optimizer.h"

namespace fvrt {
namespace {

constexpr double beta1 = 0.9;
constexpr double muon_momentum = 0.95;

bool is_weight_matrix(const std::string& name, const Tensor& parameter) {
    return parameter.dim() >= 2 && name.ends_with("weight");
}

/// Leaves out the first convolution, depthwise kernels, and the layers that read or give boxes,
/// classes and sampling points.
bool is_hidden_matrix(const std::string& name, const Tensor& parameter) {
    if (!is_weight_matrix(name, parameter) || std::min(parameter.size(0), parameter.size(1)) <= 4)
        return false;
    return name.find("class_head") == std::string::npos &&
           name.find("sampling_") == std::string::npos;
}

} // namespace

Tensor orthogonalised(const Tensor& matrix) {
    const bool tall = matrix.size(0) > matrix.size(1);
    Tensor x = (tall ? matrix.t() : matrix) / (matrix.norm() + 1e-7);
    for (int i = 0; i < 5; ++i) {
        const Tensor gram = x.mm(x.t());
        x = at::addmm(x, at::addmm(gram, gram, gram, -4.775, 2.0315), x, 3.4445);
    }
    return tall ? x.t() : x;
}

Optimizer::Optimizer(const torch::nn::Module& network, const Recipe& recipe) : m_recipe(recipe) {
    for (const auto& item : network.named_parameters()) {
        const Tensor& parameter = item.value();
        const bool muon = recipe.muon_gain > 0 && is_hidden_matrix(item.key(), parameter);
        m_slots.push_back({item.key(), parameter, at::zeros_like(parameter),
                           muon ? Tensor() : at::zeros_like(parameter),
                           is_weight_matrix(item.key(), parameter) ? recipe.weight_decay : 0});
    }
    // Largest first, so that the crew finishes together.
    std::ranges::stable_sort(m_slots, std::greater{},
                             [](const Slot& slot) { return slot.parameter.numel(); });
}

std::vector<Tensor> Optimizer::parameters() const {
    std::vector<Tensor> result;
    result.reserve(m_slots.size());
    for (const Slot& slot : m_slots)
        result.push_back(slot.parameter);
    return result;
}

NamedTensors Optimizer::state() const {
    NamedTensors state;
    for (const Slot& slot : m_slots) {
        state["momentum/" + slot.name] = slot.momentum;
        if (slot.variance.defined())
            state["variance/" + slot.name] = slot.variance;
    }
    return state;
}

bool Optimizer::step(const std::vector<Tensor>& gradients, int64_t step, double learning_rate,
                     Crew& crew) {
    const auto norm = at::stack(at::_foreach_norm(gradients)).norm().item<double>();
    if (!std::isfinite(norm))
        return false;
    const double clip = std::min(1.0, m_recipe.clip_norm / (norm + 1e-6));
    const Tensor count = at::scalar_tensor(step + 1, at::kFloat);

    crew.share(m_slots.size(), [&](size_t i) {
        const Slot& slot = m_slots[i];
        const Tensor parameter = slot.parameter.detach();
        // The fused update silently misreads a gradient whose strides differ from its weight's.
        const Tensor gradient = at::empty_like(parameter).copy_(gradients[i]).mul_(clip);
        if (slot.variance.defined()) {
            at::_fused_adamw_({parameter}, {gradient}, {slot.momentum}, {slot.variance}, {},
                              {count}, learning_rate, beta1, m_recipe.beta2, slot.decay, 1e-8,
                              false, false);
            return;
        }
        slot.momentum.lerp_(gradient, 1 - muon_momentum);
        const Tensor update =
            orthogonalised(gradient.lerp_(slot.momentum, muon_momentum).flatten(1));
        const double aspect =
            static_cast<double>(update.size(0)) / static_cast<double>(update.size(1));
        const double rate = learning_rate * m_recipe.muon_gain;
        parameter.flatten(1)
            .mul_(1 - rate * slot.decay)
            .add_(update, -rate * std::sqrt(std::max(1.0, aspect)));
    });
    return true;
}

} // namespace fvrt
