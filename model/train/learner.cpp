#include "model/train/learner.h"

#include "model/device/transfer.h"
#include "model/loss/loss.h"
#include "model/train/start.h"

namespace fvrt {
namespace {

constexpr double norm_momentum = 0.03;
constexpr int64_t least_images_to_normalise = 2;

const ModelCard& seeded_card(const Lesson& lesson) {
    at::manual_seed(lesson.seed);
    return lesson.card;
}

/// Each member normalises over its own images.
int crew_size(const Compute& compute, int64_t batch, int threads) {
    return compute.device.is_cpu() && threads >= 2 && batch >= 2 * least_images_to_normalise ? 2
                                                                                             : 1;
}

} // namespace

/// What one update has gathered so far.
struct Learner::Work {
    Tensor counts; ///< of the whole batch, once the ranks have added theirs up
    Tensor loss;
    std::vector<std::vector<NormUpdate>> norm_updates; ///< of each pass
};

Learner::Learner(Lesson lesson, Compute compute, Team& team, int threads,
                 const std::filesystem::path& start)
    : m_lesson(std::move(lesson)), m_compute(std::move(compute)), m_team(team),
      m_crew(crew_size(m_compute, std::min(m_lesson.batch, m_lesson.most_at_once), threads),
             threads),
      m_images_at_once(std::min(m_lesson.most_at_once,
                                kernels::parts_of<int64_t>(m_lesson.batch, team.place().ranks))),
      m_network(seeded_card(m_lesson)), m_average(m_lesson.card, m_network.dino()),
      m_start_notice(start.empty() ? "" : start_from(start, m_network)),
      m_weights(m_network.move_to(m_compute.device)),
      m_averaged_weights(m_average.move_to(m_compute.device).copy_(m_weights)),
      m_gradients(m_network.parameters(), team), m_optimizer(m_network, m_lesson.recipe) {}

NamedTensors Learner::training_state() const {
    NamedTensors state = m_optimizer.state();
    for (const auto& [name, tensor] : state_of(m_network))
        state["raw/" + name] = tensor;
    return state;
}

void Learner::learn(const Batch& share, int64_t step, Work& work) {
    const int64_t images = std::ssize(share.targets);
    const int64_t rounds = kernels::parts_of(images, m_images_at_once);
    const int64_t members =
        images / rounds >= least_images_to_normalise * m_crew.size() ? m_crew.size() : 1;
    const auto edge = [&](int64_t pass) { return images * pass / (rounds * members); };
    m_gradients.clear();
    work.loss = m_weights.new_zeros({1});
    work.norm_updates.assign(rounds * members, {});

    for (int64_t round = 0; round < rounds; ++round) {
        std::vector<Loss> losses(members);
        m_crew.share(members, [&](size_t member) {
            const int64_t number = round * members + static_cast<int64_t>(member);
            const int64_t begin = edge(number);
            const int64_t end = edge(number + 1);
            const auto part = [&](const Tensor& whole) {
                return whole.defined() ? upload(whole.slice(0, begin, end), m_compute.device)
                                       : whole;
            };
            Random random(m_lesson.seed, Random::Use::Denoising,
                          m_lesson.recipe.batches_before(step) * m_lesson.batch +
                              begin * m_team.place().ranks + m_team.place().rank);
            Pass pass{.training = true,
                      .frozen_norms = m_lesson.recipe.frozen_norms,
                      .features = part(share.features)};
            losses[member] = training_loss(
                m_network, network_input(part(share.pixels), m_compute.type),
                Targets(share.targets.begin() + begin, share.targets.begin() + end), pass, random);
            work.norm_updates[number] = std::move(pass.norm_updates);
        });

        // One round divides by the whole batch's count of boxes. With several, that is not known in
        // time, so each divides by its own.
        const Tensor own =
            at::stack(c10::fmap(losses, [](const Loss& l) { return l.counts; })).sum(0);
        const auto taken = static_cast<double>(edge((round + 1) * members) - edge(round * members));
        if (!work.counts.defined()) {
            const Tensor counts = own * (static_cast<double>(images) / taken);
            m_team.sum(counts)();
            work.counts = counts;
        }
        const Tensor among = rounds == 1
                                 ? work.counts
                                 : own.clamp_min(1) * (static_cast<double>(m_lesson.batch) / taken);

        std::vector<Tensors> gradients(members);
        m_crew.share(members, [&](size_t member) {
            gradients[member] =
                m_gradients.differentiate(losses[member].total(among), round + 1 == rounds);
        });
        const at::NoGradGuard no_grad;
        for (int64_t member = 0; member < members; ++member) {
            m_gradients.add(gradients[member]);
            work.loss += losses[member].total(among);
        }
    }
}

void Learner::update(const Batch& share, int64_t step, double progress) {
    Work work;
    for (bool done = false; !done;) {
        try {
            learn(share, step, work);
            done = true;
        } catch (const std::exception& error) {
            const int64_t tried = std::min(m_images_at_once, std::ssize(share.targets));
            if (!might_fit_in_parts(error) || tried == 1)
                throw;
            m_images_at_once = (tried + 1) / 2;
        }
    }
    m_gradients.finish();
    m_team.sum(work.loss)();

    // Whether the update counts is decided on the device, so that the host need not wait for it.
    const Recipe& recipe = m_lesson.recipe;
    const Tensor loss =
        work.loss[0] / (recipe.batches_before(step + 1) - recipe.batches_before(step));
    const Tensor applied = m_optimizer.step(
        m_gradients, loss, step, m_lesson.learning_rate * recipe.rate(step, progress), m_crew);
    for (const std::vector<NormUpdate>& updates : work.norm_updates)
        update_running_statistics(updates, step, applied);
    m_averaged_weights.lerp_(m_weights, applied * (1 - recipe.ema_keep(step)));
    m_losses.push_back(
        at::where(applied, loss, std::nan("")).to(at::Device(at::kCPU), /*non_blocking=*/true));
}

void Learner::update_running_statistics(const std::vector<NormUpdate>& updates, int64_t step,
                                        const Tensor& applied) const {
    if (updates.empty())
        return;
    Tensors running;
    Tensors found;
    std::vector<at::Scalar> unbiasing;
    for (const NormUpdate& update : updates) {
        const auto samples = static_cast<double>(update.samples);
        running.insert(running.end(), {update.running_mean, update.running_variance});
        found.insert(found.end(), {update.moments[0], update.moments[1]});
        unbiasing.insert(unbiasing.end(), {1.0, samples / std::max(samples - 1, 1.0)});
    }
    // Early on they are a plain mean, so that short runs do not keep the initial ones.
    const double momentum = std::max(norm_momentum, 1.0 / static_cast<double>(step + 1));
    const Tensor before = at::cat(running);
    const Tensor after = before.lerp(at::cat(at::_foreach_mul(found, unbiasing)), momentum);
    at::_foreach_copy_(
        running,
        at::where(applied, after, before).split_with_sizes(c10::fmap(running, [](const Tensor& t) {
            return t.numel();
        })));
}

std::vector<double> Learner::take_losses(bool wait) {
    if (wait)
        synchronize(m_compute);
    const bool all = wait || m_compute.device.is_cpu() || m_losses.empty();
    const auto end = all ? m_losses.end() : m_losses.end() - 1;
    std::vector<double> losses;
    std::transform(m_losses.begin(), end, std::back_inserter(losses),
                   [](const Tensor& loss) { return loss.item<double>(); });
    m_losses.erase(m_losses.begin(), end);
    return losses;
}

} // namespace fvrt
