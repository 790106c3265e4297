#pragma once

#include "model/data/augment.h"
#include "model/train/checkpoint.h"
#include "model/train/optimizer.h"

namespace fvrt {

/// A network being optimised on a run's images, and the moving average of its weights.
class Learner {
public:
    Learner(const RunFolder& run, const Manifest& manifest, int threads);

    /// Makes update number `step`, counted from 0, and returns its loss. If the loss or a
    /// gradient is not finite, nothing changes and nothing is returned.
    std::optional<double> update(int64_t step, double progress);

    /// The average's detections on Manifest::scored(), in the originals' pixels. Gives up, and
    /// returns nothing, once `cancelled` says so.
    std::optional<std::vector<std::vector<Detection>>>
    detect_scored(const std::function<bool()>& cancelled);

    const Network& average() const { return m_average; }
    /// All that resuming needs besides the average, sharing its memory.
    NamedTensors training_state() const;

private:
    struct Share {
        double loss = 0;
        std::vector<Tensor> gradients;
        Pass pass{.training = true};
    };

    Share learn_share(int64_t first, int64_t end, double progress) const;
    size_t image_at(int64_t position) const;

    const Manifest& m_manifest;
    Recipe m_recipe;
    Crew m_crew;
    ImageSource m_training;
    ImageSource m_scored;
    Network m_network;
    Network m_average;
    Optimizer m_optimizer;
    std::vector<Tensor> m_weights;
    std::vector<Tensor> m_averaged_weights;
};

} // namespace fvrt
