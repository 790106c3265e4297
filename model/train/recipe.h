#pragma once

#include <cstdint>
#include <string>

namespace fvrt {

/// How a model is optimised. Progress runs from 0 to 1, by steps or by the clock.
struct Recipe {
    double muon_gain = 0;     ///< Muon's learning rate over AdamW's; 0 leaves everything to AdamW
    double backbone_gain = 1; ///< the backbone's learning rate over the rest's
    double beta1 = 0.9;
    double beta2 = 0.999;
    double weight_decay = 1e-4;
    double clip_norm = 0.1;
    std::int64_t warmup_batches = 2000;
    double longest_warmup = 0.1; ///< as a share of the run
    double flat_until = 0;       ///< progress at which the decay starts
    bool cosine = true;          ///< otherwise linear
    double ema_decay = 0.9999;
    double ema_ramp_steps = 2000;
    double colour = 1;
    double plain_from = 0.95;  ///< progress at which mosaic and mixup end
    bool frozen_norms = false; ///< BatchNorm keeps the statistics that it starts with
    /// Batches whose gradients are summed for an update. It grows to this during the warm-up.
    std::int64_t accumulation = 1;

    /// How many batches come before update number `step`, counted from 0.
    std::int64_t batches_before(std::int64_t step) const;
    /// The share of the peak learning rate for that update.
    double rate(std::int64_t step, double progress) const;
    /// The share of the old average that remains after it.
    double ema_keep(std::int64_t step) const;
};

/// The default recipe. A `pretrained` backbone learns more slowly than the rest.
Recipe recipe_for(const std::string& model, bool pretrained = false);
/// The paper's Table 1.
Recipe paper_recipe(std::int64_t batch);

} // namespace fvrt
