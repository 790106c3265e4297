#include "model/train/learner.h"

#include "model/data/batch.h"
#include "model/loss/loss.h"

#include <torch/csrc/autograd/autograd.h>

namespace fvrt {
namespace {

constexpr double norm_momentum = 0.03;

ModelCard seeded_card(const Manifest& manifest) {
    at::manual_seed(manifest.options.seed);
    return {manifest.options.model, manifest.classes, manifest.options.size,
            manifest.options.queries};
}

std::vector<Tensor> values_of(const NamedTensors& named) {
    std::vector<Tensor> values;
    for (const auto& [name, tensor] : named)
        values.push_back(tensor);
    return values;
}

/// Each member normalises over its own images, so none gets fewer than two.
int crew_size(int batch, int threads) {
    return threads >= 2 && batch >= 4 ? 2 : 1;
}

void apply_norm_updates(const Pass& pass, double momentum) {
    for (const NormUpdate& update : pass.norm_updates) {
        const auto samples = static_cast<double>(update.samples);
        update.running_mean.lerp_(update.moments[0], momentum);
        update.running_variance.lerp_(update.moments[1] * (samples / std::max(samples - 1, 1.0)),
                                      momentum);
    }
}

} // namespace

Learner::Learner(const RunFolder& run, const Manifest& manifest, int threads)
    : m_manifest(manifest), m_recipe(recipe_for(manifest.options.model)),
      m_crew(crew_size(manifest.options.batch, threads), threads),
      m_training(run.root(), manifest.training, manifest.options.size),
      m_scored(run.root(), manifest.scored(), manifest.options.size),
      m_network(seeded_card(manifest)), m_average(m_network.card()),
      m_optimizer(m_network, m_recipe), m_weights(values_of(state_of(m_network))),
      m_averaged_weights(values_of(state_of(m_average))) {
    if (std::filesystem::exists(run.startPath()))
        start_from(run.startPath(), m_network);
    at::_foreach_copy_(m_averaged_weights, m_weights);
}

NamedTensors Learner::training_state() const {
    NamedTensors state = m_optimizer.state();
    for (const auto& [name, tensor] : state_of(m_network))
        state["raw/" + name] = tensor;
    return state;
}

/// Training reads one endless sequence of shuffled epochs.
size_t Learner::image_at(int64_t position) const {
    const auto count = static_cast<int64_t>(m_training.size());
    Random random(m_manifest.options.seed, Random::Use::Order, position / count);
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    const int64_t wanted = position % count;
    for (int64_t i = 0; i <= wanted; ++i)
        std::swap(order[i], order[i + random.below(count - i)]);
    return order[wanted];
}

Learner::Share Learner::learn_share(int64_t first, int64_t end, double progress) const {
    const TrainOptions& options = m_manifest.options;
    Augmentation augmentation{.colour = m_recipe.colour};
    if (progress < m_recipe.plain_from) {
        augmentation.mosaic = options.mosaic;
        augmentation.mixup = options.mixup;
    }
    std::vector<cv::Mat> images;
    Targets targets;
    for (int64_t position = first; position < end; ++position) {
        Random random(options.seed, Random::Use::Augmentation, position);
        Sample sample = augmented(m_training, image_at(position), augmentation, random);
        for (Object& object : sample.objects)
            object.box = object.box.scaled(1.0 / options.size, 1.0 / options.size);
        images.push_back(sample.pixels);
        targets.push_back(std::move(sample.objects));
    }

    Share share;
    Random random(options.seed, Random::Use::Denoising, first);
    const Tensor loss = training_loss(m_network, batch_of(images), targets, share.pass, random) *
                        (static_cast<double>(end - first) / options.batch);
    const std::vector<Tensor> parameters = m_optimizer.parameters();
    share.loss = loss.item<double>();
    share.gradients = torch::autograd::grad({loss}, parameters, {}, false, false, true);
    for (size_t i = 0; i < parameters.size(); ++i)
        if (!share.gradients[i].defined())
            share.gradients[i] = at::zeros_like(parameters[i]);
    return share;
}

std::optional<double> Learner::update(int64_t step, double progress) {
    const int64_t batch = m_manifest.options.batch;
    const int members = m_crew.size();
    std::vector<Share> shares(members);
    m_crew.run([&](int member) {
        const int64_t first = step * batch;
        shares[member] = learn_share(first + batch * member / members,
                                     first + batch * (member + 1) / members, progress);
    });
    Share& total = shares.front();
    for (int member = 1; member < members; ++member) {
        total.loss += shares[member].loss;
        total.gradients = at::_foreach_add(total.gradients, shares[member].gradients);
    }

    const double rate = m_manifest.options.learningRate * m_recipe.rate(step, progress);
    if (!std::isfinite(total.loss) || !m_optimizer.step(total.gradients, step, rate, m_crew))
        return std::nullopt;
    // Early on, the running statistics are a plain mean, so that short runs do not keep the
    // initial ones.
    const double momentum = std::max(norm_momentum, 1.0 / static_cast<double>(step + 1));
    for (const Share& share : shares)
        apply_norm_updates(share.pass, momentum);
    at::_foreach_lerp_(m_averaged_weights, m_weights, 1 - m_recipe.ema_keep(step));
    return total.loss;
}

std::optional<std::vector<std::vector<Detection>>>
Learner::detect_scored(const std::function<bool()>& cancelled) {
    const std::vector<RunImage>& images = m_manifest.scored();
    const size_t batch = std::max(1, m_manifest.options.batch / m_crew.size());
    std::vector<std::vector<Detection>> result(images.size());
    m_crew.share((images.size() + batch - 1) / batch, [&](size_t number) {
        if (cancelled())
            return;
        std::vector<cv::Mat> pixels;
        size_t index = number * batch;
        for (size_t i = index; i < std::min(index + batch, images.size()); ++i)
            pixels.push_back(m_scored.load(i).pixels);
        for (std::vector<Detection>& detections : m_average.detect(batch_of(pixels))) {
            for (Detection& detection : detections)
                detection.box = detection.box.scaled(images[index].width, images[index].height);
            result[index++] = std::move(detections);
        }
    });
    if (cancelled())
        return std::nullopt;
    return result;
}

} // namespace fvrt
