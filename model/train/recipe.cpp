#include "model/train/recipe.h"

#include "dataset/core/models.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fvrt {

std::int64_t Recipe::batches_before(std::int64_t step) const {
    std::int64_t batches = 0;
    for (; step > 0 && accumulation > 1 && batches < warmup_batches; --step)
        batches += 1 + ((accumulation - 1) * batches + warmup_batches / 2) / warmup_batches;
    return batches + step * accumulation;
}

double Recipe::rate(std::int64_t step, double progress) const {
    constexpr double final_rate = 0.01;
    const double warm = std::max(static_cast<double>(batches_before(step + 1)) /
                                     static_cast<double>(warmup_batches),
                                 progress / longest_warmup);
    const double decayed = std::clamp((progress - flat_until) / (1 - flat_until), 0.0, 1.0);
    const double left = cosine ? (1 + std::cos(std::numbers::pi * decayed)) / 2 : 1 - decayed;
    return std::min(warm, 1.0) * (final_rate + (1 - final_rate) * left);
}

double Recipe::ema_keep(std::int64_t step) const {
    return ema_decay * (1 - std::exp(-static_cast<double>(step + 1) / ema_ramp_steps));
}

Recipe recipe_for(const std::string& model, bool pretrained) {
    if (!modelSpec(model).small())
        return {.backbone_gain = pretrained ? 0.1 : 1};
    return {.muon_gain = 10,
            .backbone_gain = pretrained && !modelSpec(model).frozen() ? 0.03 : 1,
            .beta2 = 0.99,
            .weight_decay = 0.05,
            .clip_norm = 1,
            .warmup_batches = 50,
            .flat_until = 0.4,
            .cosine = false,
            .ema_decay = 0.99,
            .ema_ramp_steps = 100,
            .colour = 0.4,
            .plain_from = 0.85};
}

Recipe paper_recipe(std::int64_t batch) {
    constexpr std::int64_t nominal_batch = 64;
    return {.beta1 = 0.937,
            .clip_norm = 10,
            .longest_warmup = INFINITY,
            .accumulation = std::max<std::int64_t>((nominal_batch + batch / 2) / batch, 1)};
}

} // namespace fvrt
