#pragma once

#include "model/data/augment.h"
#include "model/data/batch.h"
#include "model/data/features.h"
#include "model/train/crew.h"

#include <deque>
#include <future>

namespace fvrt {

/// Makes one rank's share of each update's augmented images. A batch depends on the seed and the
/// update's number alone, so that neither resuming nor the number of ranks changes the data.
class Loader {
public:
    /// The first position in the endless sequence of training images, and the end, for an update.
    using Share = std::function<std::pair<int64_t, int64_t>(int64_t step)>;

    /// With `threads`, batches are made ahead of time in memory pinned for `device`.
    Loader(const ImageSource& source, int seed, Share share, at::Device device, int threads,
           const FeatureSource* features = nullptr);
    ~Loader();

    /// Without threads of its own, the loader works with `crew`.
    Batch take(int64_t step, const Augmentation& augmentation, Crew& crew);

private:
    struct Order {
        int64_t step = 0;
        Augmentation augmentation;
        Batch batch;
        std::vector<std::future<void>> done = {};
    };

    std::shared_ptr<Order> new_order(int64_t step, const Augmentation& augmentation) const;
    void fill(Order& order, int64_t slot) const;
    size_t image_at(int64_t position) const;

    const ImageSource& m_source;
    const FeatureSource* m_features;
    int m_seed;
    Share m_share;
    at::Device m_device;
    std::deque<std::shared_ptr<Order>> m_ahead;
    c10::ThreadPool m_pool;
};

} // namespace fvrt
