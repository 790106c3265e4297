#include "model/train/recipe.h"

#include "model/nn/config.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fvrt {

double Recipe::rate(std::int64_t step, double progress) const {
    constexpr double final_rate = 0.01;
    const double warm =
        std::max(static_cast<double>(step + 1) / static_cast<double>(warmup_steps), 10 * progress);
    const double decayed = std::clamp((progress - flat_until) / (1 - flat_until), 0.0, 1.0);
    const double left = cosine ? (1 + std::cos(std::numbers::pi * decayed)) / 2 : 1 - decayed;
    return std::min(warm, 1.0) * (final_rate + (1 - final_rate) * left);
}

double Recipe::ema_keep(std::int64_t step) const {
    return ema_decay * (1 - std::exp(-static_cast<double>(step + 1) / ema_ramp_steps));
}

Recipe recipe_for(const std::string& model) {
    if (!network_config(model).slim)
        return {};
    return {.muon_gain = 10,
            .beta2 = 0.99,
            .weight_decay = 0.05,
            .clip_norm = 1,
            .warmup_steps = 50,
            .flat_until = 0.4,
            .cosine = false,
            .ema_decay = 0.99,
            .ema_ramp_steps = 100,
            .colour = 0.4,
            .plain_from = 0.85};
}

} // namespace fvrt
