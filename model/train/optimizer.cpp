#include "model/train/optimizer.h"

namespace fvrt {
namespace {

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
    std::map<std::pair<double, double>, std::vector<size_t>> groups;
    for (const auto& item : network.named_parameters()) {
        const Tensor parameter = item.value().detach();
        const double gain = item.key().starts_with("backbone.") ? recipe.backbone_gain : 1;
        const bool muon = recipe.muon_gain > 0 && is_hidden_matrix(item.key(), parameter);
        const double decay = is_weight_matrix(item.key(), parameter) ? recipe.weight_decay : 0;
        (muon ? m_tasks.emplace_back() : groups[{gain, decay}]).push_back(m_slots.size());
        m_slots.push_back({item.key(), parameter, at::zeros_like(parameter),
                           muon ? Tensor() : at::zeros_like(parameter), decay,
                           muon ? gain * recipe.muon_gain : gain});
    }
    std::ranges::stable_sort(m_tasks, std::greater{}, [&](const std::vector<size_t>& task) {
        return m_slots[task[0]].parameter.numel();
    });
    for (const auto& [settings, slots] : groups)
        m_tasks.insert(m_tasks.begin(), slots);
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

// The fused update silently misreads tensors whose strides differ, so all four are dense.
void Optimizer::adamw(const std::vector<size_t>& slots, const Tensors& gradients,
                      const Tensor& applied, int64_t step, double rate) const {
    const auto each = [&](Tensor Slot::*field) {
        return c10::fmap(slots, [&](size_t i) { return m_slots[i].*field; });
    };
    const Tensor count = applied.new_full({}, step + 1, at::kFloat);
    at::_fused_adamw_(
        each(&Slot::parameter), c10::fmap(slots, [&](size_t i) { return gradients[i]; }),
        each(&Slot::momentum), each(&Slot::variance), {}, Tensors(slots.size(), count), rate,
        m_recipe.beta1, m_recipe.beta2, m_slots[slots[0]].decay, 1e-8, false, false, {},
        applied.logical_not().to(at::kFloat));
}

void Optimizer::muon(const Slot& slot, const Tensor& gradient, const Tensor& applied,
                     double rate) const {
    slot.momentum.lerp_(gradient, applied * (1 - muon_momentum));
    const Tensor update = orthogonalised(gradient.lerp(slot.momentum, muon_momentum).flatten(1));
    const double aspect = static_cast<double>(update.size(0)) / static_cast<double>(update.size(1));
    const Tensor weights = slot.parameter.flatten(1);
    weights.addcmul_((weights * slot.decay).add_(update, std::sqrt(std::max(1.0, aspect))),
                     applied.to(at::kFloat), -rate);
}

Tensor Optimizer::step(const Gradients& gradients, const Tensor& loss, int64_t step,
                       double learning_rate, Crew& crew) {
    const Tensor& whole = gradients.whole();
    const Tensor norm = whole.dot(whole).sqrt();
    Tensor applied = (norm + loss).isfinite();
    whole.mul_((m_recipe.clip_norm * (norm + 1e-6).reciprocal()).clamp_max(1)).nan_to_num_(0, 0, 0);
    crew.share(m_tasks.size(), [&](size_t task) {
        const size_t first = m_tasks[task].front();
        const double rate = learning_rate * m_slots[first].gain;
        if (m_slots[first].variance.defined())
            adamw(m_tasks[task], gradients.parts(), applied, step, rate);
        else
            muon(m_slots[first], gradients.parts()[first], applied, rate);
    });
    return applied;
}

} // namespace fvrt
