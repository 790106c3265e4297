#pragma once

#include "model/data/batch.h"
#include "model/train/optimizer.h"

#include <filesystem>

namespace fvrt {

struct Lesson {
    ModelCard card;
    Recipe recipe;
    double learning_rate = 0; ///< the peak
    int64_t batch = 0;        ///< images in a batch, over all ranks
    int seed = 0;
    int64_t most_at_once = std::numeric_limits<int64_t>::max(); ///< images in one pass
};

/// A network being optimised, and the moving average of its weights.
class Learner {
public:
    /// Starts from the weights in `start`, if that is not empty.
    Learner(Lesson lesson, Compute compute, Team& team, int threads,
            const std::filesystem::path& start = {});

    /// Makes update number `step`, counted from 0, from this rank's share of its images. If the
    /// loss or a gradient is not finite, nothing changes. A share that does not fit into memory is
    /// split into several passes from then on.
    void update(const Batch& share, int64_t step, double progress);

    /// The losses of the updates since the last call, NaN for each that was skipped. A GPU's latest
    /// arrives with the next update, unless this is told to `wait`.
    std::vector<double> take_losses(bool wait);

    /// The most images that memory has allowed in one pass; a rank's share of a batch until it runs
    /// out.
    int64_t images_at_once() const { return m_images_at_once; }
    /// What start_from() had to say.
    const std::string& start_notice() const { return m_start_notice; }
    Crew& crew() { return m_crew; }
    const Gradients& gradients() const { return m_gradients; }
    const Network& average() const { return m_average; }
    /// All that resuming needs besides the average, sharing its memory.
    NamedTensors training_state() const;

private:
    struct Work;

    void learn(const Batch& share, int64_t step, Work& work);
    void update_running_statistics(const std::vector<NormUpdate>& updates, int64_t step,
                                   const Tensor& applied) const;

    Lesson m_lesson;
    Compute m_compute;
    Team& m_team;
    Crew m_crew;
    int64_t m_images_at_once;
    Network m_network;
    Network m_average;
    std::string m_start_notice;
    Tensor m_weights;
    Tensor m_averaged_weights;
    Gradients m_gradients;
    Optimizer m_optimizer;
    Tensors m_losses; ///< on the host
};

} // namespace fvrt
