#include "model/data/loader.h"

namespace fvrt {
namespace {

constexpr size_t batches_ahead = 3;

} // namespace

Loader::Loader(const ImageSource& source, int seed, Share share, at::Device device, int threads,
               const FeatureSource* features)
    : m_source(source), m_features(features), m_seed(seed), m_share(std::move(share)),
      m_device(device), m_pool(threads) {}

Loader::~Loader() {
    m_pool.waitWorkComplete();
}

/// Training reads one endless sequence of shuffled epochs.
size_t Loader::image_at(int64_t position) const {
    const auto count = static_cast<int64_t>(m_source.size());
    Random random(m_seed, Random::Use::Order, position / count);
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    const int64_t wanted = position % count;
    for (int64_t i = 0; i <= wanted; ++i)
        std::swap(order[i], order[i + random.below(count - i)]);
    return order[wanted];
}

std::shared_ptr<Loader::Order> Loader::new_order(int64_t step,
                                                 const Augmentation& augmentation) const {
    const auto [begin, end] = m_share(step);
    const int64_t count = end - begin;
    const Tensor pixels = at::empty({count, m_source.side(), m_source.side(), 3},
                                    at::dtype(at::kByte).pinned_memory(!m_device.is_cpu()));
    const int64_t cells = m_source.side() / Dino::stride;
    const Tensor features =
        m_features != nullptr ? at::empty({count, cells, cells, Dino::width}) : Tensor();
    return std::make_shared<Order>(Order{step, augmentation, {pixels, Targets(count), features}});
}

void Loader::fill(Order& order, int64_t slot) const {
    const int64_t position = m_share(order.step).first + slot;
    Random random(m_seed, Random::Use::Augmentation, position);
    Sample sample = augmented(m_source, image_at(position), order.augmentation, random);
    for (Object& object : sample.objects)
        object.box = object.box.scaled(1.0 / m_source.side(), 1.0 / m_source.side());
    sample.pixels.copyTo(image_in(order.batch.pixels, slot));
    if (m_features != nullptr)
        order.batch.features[slot].copy_(m_features->drawn(sample));
    order.batch.targets[slot] = std::move(sample.objects);
}

Batch Loader::take(int64_t step, const Augmentation& augmentation, Crew& crew) {
    if (m_pool.size() == 0) {
        const std::shared_ptr<Order> order = new_order(step, augmentation);
        crew.share(order->batch.targets.size(),
                   [&](size_t slot) { fill(*order, static_cast<int64_t>(slot)); });
        return order->batch;
    }
    if (!m_ahead.empty() &&
        (m_ahead.front()->step != step || m_ahead.front()->augmentation != augmentation)) {
        m_pool.waitWorkComplete();
        m_ahead.clear();
    }
    while (m_ahead.size() <= batches_ahead) {
        Order& order = *m_ahead.emplace_back(new_order(step + std::ssize(m_ahead), augmentation));
        for (int64_t slot = 0; slot < order.batch.pixels.size(0); ++slot) {
            const auto task = std::make_shared<std::packaged_task<void()>>(
                [this, &order, slot] { fill(order, slot); });
            order.done.push_back(task->get_future());
            m_pool.run([task] { (*task)(); });
        }
    }
    for (std::future<void>& done : m_ahead.front()->done)
        done.get();
    Batch batch = std::move(m_ahead.front()->batch);
    m_ahead.pop_front();
    return batch;
}

} // namespace fvrt
