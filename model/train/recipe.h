#pragma once

#include <cstdint>
#include <string>

namespace fvrt {

/// How a model is optimised. Progress runs from 0 to 1, by steps or by the clock.
struct Recipe {
    double muon_gain = 0; ///< Muon's learning rate over AdamW's; 0 leaves everything to AdamW
    double beta2 = 0.999;
    double weight_decay = 1e-4;
    double clip_norm = 0.1;
    std::int64_t warmup_steps = 2000; ///< cut short at a tenth of the run
    double flat_until = 0;            ///< progress at which the decay starts
    bool cosine = true;               ///< otherwise linear
    double ema_decay = 0.9999;
    double ema_ramp_steps = 2000;
    double colour = 1;
    double plain_from = 0.95;  ///< progress at which mosaic and mixup end
    bool frozen_norms = false; ///< BatchNorm keeps the statistics that it starts with

    /// The share of the peak learning rate for update number `step`, counted from 0.
    double rate(std::int64_t step, double progress) const;
    /// The share of the old average that remains after update number `step`.
    double ema_keep(std::int64_t step) const;
};

Recipe recipe_for(const std::string& model);

} // namespace fvrt
