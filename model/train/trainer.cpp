#include "model/train/trainer.h"

#include "dataset/core/metrics.h"
#include "dataset/core/run_events.h"
#include "model/data/loader.h"
#include "model/train/checkpoint.h"
#include "model/train/learner.h"
#include "model/train/scoring.h"

#include <chrono>

namespace fvrt {
namespace {

using Kind = RunEvent::Kind;
using Clock = std::chrono::steady_clock;

constexpr int most_failures_in_a_row = 20;
constexpr int most_loading_threads = 16;
constexpr double seconds_between_reports = 1;
constexpr double seconds_between_checkpoints = 60;
constexpr double training_per_scoring = 40; // in time, so that curves cost little

/// The weights to start from, unless a checkpoint will replace them.
std::filesystem::path start_of(const RunFolder& run) {
    for (const std::filesystem::path& path : {run.startPath(), run.publishedStartPath()})
        if (std::filesystem::exists(path) && !std::filesystem::exists(run.checkpointPath()))
            return path;
    return {};
}

/// What every rank does: learning from its share of each batch.
class Rank {
public:
    Rank(const RunFolder& run, const Compute& compute, Team& team)
        : m_run(run), m_manifest(run.readManifest()), m_compute(compute), m_team(team),
          m_recipe(options().recipe == "paper"
                       ? paper_recipe(options().batch)
                       : recipe_for(options().model, m_manifest.pretrained)),
          m_threads(
              prepare_process(threads_of_a_rank(options().threads, team.place().local_ranks))),
          m_learner({{options().model, m_manifest.classes, options().size, options().queries},
                     m_recipe,
                     options().learningRate,
                     options().batch,
                     options().seed,
                     most_at_once()},
                    compute, team, m_threads, team.leads() ? start_of(run) : ""),
          m_training(run.root(), m_manifest.training, options().size),
          m_features(features_of(m_training)),
          m_loader(m_training, options().seed, share(), compute.device,
                   compute.device.is_cpu() ? 0 : std::min(m_threads, most_loading_threads),
                   m_features.get()) {}

    void follow() {
        copy_the_leader();
        while (const std::optional<Team::Order> order = m_team.receive()) {
            learn(*order);
            m_learner.take_losses(false);
        }
    }

protected:
    const TrainOptions& options() const { return m_manifest.options; }

    /// A GPU computes the features of each batch afresh, which costs it little.
    std::unique_ptr<FeatureSource> features_of(const ImageSource& images) const {
        const std::shared_ptr<Dino>& dino = m_learner.average().dino();
        return dino && m_compute.device.is_cpu()
                   ? std::make_unique<FeatureSource>(images, *dino, m_run.root(),
                                                     m_compute.products)
                   : nullptr;
    }

    /// Linux kills a process that outgrows memory, so on the CPU the paper's batches are split
    /// beforehand.
    int64_t most_at_once() const {
        if (options().recipe != "paper" || !m_compute.device.is_cpu())
            return options().batch;
        return resolveOptions({.model = options().model, .size = options().size}, {}).batch;
    }

    Loader::Share share() const {
        const int64_t batch = options().batch;
        const Place& place = m_team.place();
        if (batch < place.ranks)
            throw std::runtime_error(c10::str("A batch of ", batch,
                                              " images cannot be shared among ", place.ranks,
                                              " GPUs. Use fewer, or a larger batch."));
        return [this, batch, place](int64_t step) {
            const int64_t first = m_recipe.batches_before(step) * batch;
            const int64_t count = m_recipe.batches_before(step + 1) * batch - first;
            return std::pair(first + count * place.rank / place.ranks,
                             first + count * (place.rank + 1) / place.ranks);
        };
    }

    void copy_the_leader() {
        NamedTensors named = m_learner.training_state();
        if (const std::shared_ptr<Dino>& dino = m_learner.average().dino())
            named.merge(dino_state(*dino));
        Tensors state;
        state.reserve(named.size());

        for (const auto& [name, tensor] : named)
            state.push_back(tensor);
        m_team.copy_from_leader(state);
    }

    void learn(const Team::Order& order) {
        Augmentation augmentation{.colour = m_recipe.colour};
        if (order.progress < m_recipe.plain_from) {
            augmentation.mosaic = options().mosaic;
            augmentation.mixup = options().mixup;
        }
        m_learner.update(m_loader.take(order.step, augmentation, m_learner.crew()), order.step,
                         order.progress);
    }

    Clock::time_point m_began = Clock::now();
    const RunFolder& m_run;
    Manifest m_manifest;
    const Compute& m_compute;
    Team& m_team;
    Recipe m_recipe;
    int m_threads;
    Learner m_learner;
    ImageSource m_training;
    std::unique_ptr<FeatureSource> m_features;
    Loader m_loader;
};

/// The leading rank, which decides when to update, report, score and save.
class Trainer : Rank {
public:
    Trainer(const RunFolder& run, const Compute& compute, Team& team,
            const std::function<bool()>& stop_requested)
        : Rank(run, compute, team), m_stop_requested(stop_requested),
          m_scored(run.root(), m_manifest.scored(), options().size),
          m_scored_features(features_of(m_scored)) {}

    void run() {
        if (std::filesystem::exists(m_run.checkpointPath()))
            resume();
        else if (!m_team.alone())
            save_checkpoint();
        copy_the_leader();
        RunEvent started = event(Kind::Started);
        started.message =
            (m_team.alone() ? "" : c10::str(m_team.place().ranks, " × ")) + m_compute.name;
        started.host = hostName();
        log(started);
        for (const std::string& message : {m_compute.notice, m_learner.start_notice()})
            if (!message.empty())
                notice(message);
        warn_about_crowded_images();
        double saved_at = seconds();
        double scored_at = seconds();
        bool timed = false;
        while (progress() < 1 && !m_stop_requested()) {
            const double before = recurring_seconds();
            update();
            const double updated = seconds();
            if (!timed)
                m_scoring_seconds = guess_scoring_seconds(recurring_seconds() - before);
            const double pause =
                std::max(5.0, (timed ? training_per_scoring : 5) * m_scoring_seconds);
            if (updated - scored_at >= pause && progress() < 1) {
                const double began = recurring_seconds();
                score_and_save();
                saved_at = scored_at = seconds();
                m_scoring_seconds = std::max(0.0, recurring_seconds() - began);
                timed = true;
            } else if (seconds() - saved_at >= seconds_between_checkpoints) {
                save_checkpoint();
                saved_at = seconds();
            }
        }
        const bool complete = progress() >= 1;
        m_team.give(std::nullopt);
        take_losses(true);
        report_loss();
        const bool scored = score_and_save();
        log(event(complete && scored ? Kind::Finished : Kind::Stopped));
    }

private:
    double seconds() const {
        return m_earlier_seconds + std::chrono::duration<double>(Clock::now() - m_began).count();
    }

    /// The same, less the time spent on features that are then kept.
    double recurring_seconds() {
        return seconds() - (m_features ? m_features->seconds() + m_scored_features->seconds() : 0) /
                               m_learner.crew().size();
    }

    double epoch() const {
        return static_cast<double>(m_recipe.batches_before(m_step) * options().batch) /
               static_cast<double>(m_manifest.training.size());
    }

    /// Whichever limit is nearer decides. A time budget leaves room for the last scoring.
    double progress() const {
        const double budget = options().minutes * 60;
        const double by_steps = options().epochs > 0 ? epoch() / options().epochs : 0;
        const double by_time = budget > 0 && m_step > 0
                                   ? seconds() / std::max(budget - m_scoring_seconds, budget / 2)
                                   : 0;
        return std::min(1.0, std::max(by_steps, by_time));
    }

    /// Predicting an image takes about a third of the time of learning from it. The first scoring
    /// also computes the images' features.
    double guess_scoring_seconds(double update_seconds) {
        const auto [first, end] = share()(m_step);
        const double features =
            m_features ? m_features->seconds_per_pass() / m_learner.crew().size() : 0;
        return (update_seconds / 3 / static_cast<double>(end - first) + features) *
               static_cast<double>(m_manifest.scored().size());
    }

    RunEvent event(Kind kind) const { return {kind, m_step, epoch(), progress(), seconds()}; }
    void log(const RunEvent& entry) const { appendEvent(m_run, entry); }

    void notice(std::string message) const {
        RunEvent entry = event(Kind::Notice);
        entry.message = std::move(message);
        log(entry);
    }

    void warn_about_crowded_images() const {
        const auto queries = static_cast<size_t>(options().queries);
        const auto crowded = std::ranges::count_if(
            m_manifest.training, [&](const RunImage& i) { return i.objects.size() > queries; });
        if (crowded > 0)
            notice("Images with more boxes than the model has queries: " + std::to_string(crowded) +
                   ". Raise the number of queries to find them all.");
    }

    void update() {
        const Team::Order order{m_step, progress()};
        const int64_t at_once = m_learner.images_at_once();
        m_team.give(order);
        learn(order);
        ++m_step;
        if (m_learner.images_at_once() < at_once)
            notice(c10::str("To fit into memory, each batch is taken in parts. Images in a part: ",
                            m_learner.images_at_once(), '.'));
        take_losses(false);
        // Long runs report less often, which keeps their curves to a few thousand points.
        if (seconds() - m_reported_at >= std::max(seconds_between_reports, seconds() / 1000))
            report_loss();
    }

    void take_losses(bool wait) {
        for (const double loss : m_learner.take_losses(wait)) {
            if (std::isfinite(loss)) {
                m_failures = 0;
                m_losses.push_back(loss);
                continue;
            }
            notice("An update was skipped because its loss or gradient was not finite.");
            if (++m_failures >= most_failures_in_a_row)
                throw std::runtime_error("Training diverged: 20 updates in a row were not finite. "
                                         "Start again with a lower learning rate.");
        }
    }

    void report_loss() {
        if (m_losses.empty())
            return;
        RunEvent entry = event(Kind::Progress);
        entry.loss =
            std::reduce(m_losses.begin(), m_losses.end()) / static_cast<double>(m_losses.size());
        log(entry);
        m_losses.clear();
        m_reported_at = entry.seconds;
    }

    /// The model is saved only together with its detections, so that curves always describe it.
    /// After a request to stop, scoring gets ten seconds, or a minute if there is no model yet.
    /// Returns whether it was completed.
    bool score_and_save() {
        save_checkpoint();
        const double deadline = seconds() + (std::filesystem::exists(m_run.modelPath()) ? 10 : 60);
        Detector detector(m_learner.average(), m_compute, false);
        const int64_t batch = m_learner.images_at_once() / m_learner.crew().size();
        const auto detections = detect_all(
            detector, m_scored, m_scored_features.get(), std::max<int64_t>(batch, 1),
            m_learner.crew(), [&] { return seconds() > deadline && m_stop_requested(); });
        if (!detections)
            return false;
        std::vector<ScoredImage> images;
        for (size_t i = 0; i < detections->size(); ++i)
            images.push_back({truthsOf(m_manifest.scored()[i].objects), (*detections)[i]});
        const Evaluation scores = evaluate(images, static_cast<int>(m_manifest.classes.size()));
        write_safetensors(m_run.modelPath(), model_file(m_learner.average()));
        m_run.writeDetections(*detections);

        RunEvent entry = event(Kind::Scored);
        entry.map = scores.averagePrecision(Scale::All).value_or(0);
        entry.map50 = scores.averagePrecision(Scale::All, iou50).value_or(0);
        if (scores.truths(Scale::All) > 0)
            log(entry);
        else
            notice("The validation images hold no boxes, so the run has no score.");
        return true;
    }

    void save_checkpoint() const {
        TensorFile file = model_file(m_learner.average());
        file.tensors.merge(m_learner.training_state());
        file.metadata["step"] = std::to_string(m_step);
        file.metadata["milliseconds"] = std::to_string(std::llround(seconds() * 1000));
        write_safetensors(m_run.checkpointPath(), file);
    }

    void resume() {
        const TensorFile file = read_model_file(m_run.checkpointPath());
        restore(m_learner.average().weights(), file.tensors);
        restore(m_learner.training_state(), file.tensors);
        m_step = std::stoll(file.metadata.at("step"));
        m_earlier_seconds = std::stod(file.metadata.at("milliseconds")) / 1000;
    }

    const std::function<bool()>& m_stop_requested;
    ImageSource m_scored;
    std::unique_ptr<FeatureSource> m_scored_features;
    int64_t m_step = 0;
    int m_failures = 0;
    double m_earlier_seconds = 0;
    double m_reported_at = 0;
    double m_scoring_seconds = 0;
    std::vector<double> m_losses;
};

} // namespace

void train(const RunFolder& run, const Compute& compute, Team& team,
           const std::function<bool()>& stop_requested) {
    if (team.leads())
        Trainer(run, compute, team, stop_requested).run();
    else
        Rank(run, compute, team).follow();
}

} // namespace fvrt
