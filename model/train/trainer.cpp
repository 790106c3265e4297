#include "model/train/trainer.h"

#include "dataset/core/metrics.h"
#include "dataset/core/run_events.h"
#include "model/train/learner.h"

#include <chrono>

namespace fvrt {
namespace {

using Kind = RunEvent::Kind;
using Clock = std::chrono::steady_clock;

constexpr int most_failures_in_a_row = 20;
constexpr double seconds_between_reports = 1;
constexpr double seconds_between_checkpoints = 60;
constexpr double training_per_scoring = 40; // in time, so that curves cost little

/// Decides when to update, report, score and save.
class Trainer {
public:
    Trainer(const RunFolder& run, const std::function<bool()>& stop_requested)
        : m_run(run), m_stop_requested(stop_requested), m_manifest(run.readManifest()),
          m_learner(run, m_manifest, prepare_process(m_manifest.options.threads)) {}

    void run() {
        if (std::filesystem::exists(m_run.checkpointPath()))
            resume();
        log(event(Kind::Started));
        warn_about_crowded_images();
        double saved_at = seconds();
        double scored_at = seconds();
        bool timed = false;
        while (progress() < 1 && !m_stop_requested()) {
            const double before = seconds();
            update();
            const double updated = seconds();
            if (!timed)
                m_scoring_seconds = guess_scoring_seconds(updated - before);
            const double pause =
                std::max(5.0, (timed ? training_per_scoring : 5) * m_scoring_seconds);
            if (updated - scored_at >= pause && progress() < 1) {
                score_and_save();
                saved_at = scored_at = seconds();
                m_scoring_seconds = scored_at - updated;
                timed = true;
            } else if (seconds() - saved_at >= seconds_between_checkpoints) {
                save_checkpoint();
                saved_at = seconds();
            }
        }
        const bool complete = progress() >= 1;
        report_loss();
        const bool scored = score_and_save();
        log(event(complete && scored ? Kind::Finished : Kind::Stopped));
    }

private:
    double seconds() const {
        return m_earlier_seconds + std::chrono::duration<double>(Clock::now() - m_began).count();
    }

    double epoch() const {
        return static_cast<double>(m_step * m_manifest.options.batch) /
               static_cast<double>(m_manifest.training.size());
    }

    /// Whichever limit is nearer decides. A time budget leaves room for the last scoring.
    double progress() const {
        const TrainOptions& options = m_manifest.options;
        const double budget = options.minutes * 60;
        const double by_steps = options.epochs > 0 ? epoch() / options.epochs : 0;
        const double by_time = budget > 0 && m_step > 0
                                   ? seconds() / std::max(budget - m_scoring_seconds, budget / 2)
                                   : 0;
        return std::min(1.0, std::max(by_steps, by_time));
    }

    /// Predicting an image takes about a third of the time of learning from it.
    double guess_scoring_seconds(double update_seconds) const {
        return update_seconds / 3 / m_manifest.options.batch *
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
        const auto queries = static_cast<size_t>(m_manifest.options.queries);
        const auto crowded = std::ranges::count_if(
            m_manifest.training, [&](const RunImage& i) { return i.objects.size() > queries; });
        if (crowded > 0)
            notice("Images with more boxes than the model has queries: " + std::to_string(crowded) +
                   ". Raise the number of queries to find them all.");
    }

    void update() {
        const std::optional<double> loss = m_learner.update(m_step++, progress());
        if (!loss) {
            notice("An update was skipped because its loss or gradient was not finite.");
            if (++m_failures >= most_failures_in_a_row)
                throw std::runtime_error("Training diverged: 20 updates in a row were not finite. "
                                         "Start again with a lower learning rate.");
            return;
        }
        m_failures = 0;
        m_losses.push_back(*loss);
        // Long runs report less often, which keeps their curves to a few thousand points.
        if (seconds() - m_reported_at >= std::max(seconds_between_reports, seconds() / 1000))
            report_loss();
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
    /// After a request to stop, scoring gets ten seconds. Returns whether it was completed.
    bool score_and_save() {
        save_checkpoint();
        const double deadline = seconds() + 10;
        const auto detections =
            m_learner.detect_scored([&] { return seconds() > deadline && m_stop_requested(); });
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
        restore(state_of(m_learner.average()), file.tensors);
        restore(m_learner.training_state(), file.tensors);
        m_step = std::stoll(file.metadata.at("step"));
        m_earlier_seconds = std::stod(file.metadata.at("milliseconds")) / 1000;
    }

    Clock::time_point m_began = Clock::now();
    const RunFolder& m_run;
    const std::function<bool()>& m_stop_requested;
    Manifest m_manifest;
    Learner m_learner;
    int64_t m_step = 0;
    int m_failures = 0;
    double m_earlier_seconds = 0;
    double m_reported_at = 0;
    double m_scoring_seconds = 0;
    std::vector<double> m_losses;
};

} // namespace

void train(const RunFolder& run, const std::function<bool()>& stop_requested) {
    Trainer(run, stop_requested).run();
}

} // namespace fvrt
