#pragma once

#include "model/data/augment.h"
#include "model/data/batch.h"
#include "model/train/crew.h"

#include <deque>
#include <future>

namespace fvrt {

/// Makes one rank's share of each update's augmented images. A batch depends on the seed and the
/// update's number alone, so that neither resuming nor the number of ranks changes the data.
class Loader {
public:
    struct Share {
        int64_t batch = 0; ///< images in a whole update
        int64_t begin = 0; ///< the first of them that is this rank's
        int64_t end = 0;
    };

    /// With `threads`, batches are made ahead of time in memory pinned for `device`.
    Loader(const ImageSource& source, int seed, Share share, at::Device device, int threads);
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
    int m_seed;
    Share m_share;
    at::Device m_device;
    std::deque<std::shared_ptr<Order>> m_ahead;
    c10::ThreadPool m_pool;
};

} // namespace fvrt
