#include "app/worker/training_job.h"

#include "app/worker/ranks.h"
#include "dataset/core/files.h"
#include "dataset/core/run_events.h"
#include "model/device/gpu.h"
#include "model/train/trainer.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <iostream>

namespace fvrt {
namespace {

// Prepared in advance, since a signal handler may do little more than write().
std::atomic<bool> interrupted = false;
int events_descriptor = -1;
std::array<std::string, NSIG> last_words;

std::string failure_line(const std::string& reason) {
    return eventLine({.kind = RunEvent::Kind::Failed, .message = reason});
}

/// Ends the process from any thread, without waiting for ranks that may never answer.
[[noreturn]] void fail_at_once(const std::string& reason) {
    const std::string line = failure_line(reason);
    if (events_descriptor >= 0)
        std::ignore = ::write(events_descriptor, line.data(), line.size());
    std::cerr << reason << std::endl;
    std::_Exit(1);
}

void report_crashes_to(const RunFolder& run) {
    events_descriptor = ::open(run.eventsPath().c_str(), O_WRONLY | O_APPEND | O_CREAT, 0666);
    for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
        last_words[number] = failure_line(std::string("The worker crashed: ") + strsignal(number));
        struct sigaction action {};
        action.sa_flags = SA_RESETHAND | SA_NODEFER;
        action.sa_handler = [](int caught) {
            const std::string& line = last_words[caught];
            std::ignore = ::write(events_descriptor, line.data(), line.size());
            std::raise(caught);
        };
        sigaction(number, &action, nullptr);
    }
    // NCCL's watchdog reports a broken link by throwing on its own thread.
    std::set_terminate([] {
        try {
            if (std::current_exception())
                std::rethrow_exception(std::current_exception());
        } catch (const std::exception& error) {
            fail_at_once(reason_of(error));
        }
        std::abort();
    });
}

void leave_the_terminal(const RunFolder& run) {
    const int log = ::open(run.logPath().c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (log >= 0)
        std::cout << "Training goes on in the background, and reports to "
                  << run.eventsPath().string() << std::endl;
    if (log < 0 || ::daemon(1, 0) != 0 || ::dup2(log, STDERR_FILENO) < 0)
        throw std::system_error(errno, std::generic_category(), run.logPath().string());
}

bool stop_requested(const RunFolder& run) {
    return interrupted || std::filesystem::exists(run.stopPath());
}

/// Returns false if the run was stopped while it waited.
bool wait_for_turn(const RunFolder& run, const std::vector<std::string>& earlier) {
    if (earlier.empty())
        return true;
    RunFollower log(run);
    log.refresh();
    RunEvent event = log.latest();
    event.message.clear();
    event.kind = RunEvent::Kind::Queued;
    appendEvent(run, event);
    const auto running = [](const std::string& other) {
        return FileLock::isHeld(RunFolder(other).lockPath());
    };
    while (!stop_requested(run) && std::ranges::any_of(earlier, running))
        std::this_thread::sleep_for(std::chrono::milliseconds(250));
    if (!stop_requested(run))
        return true;
    event.kind = RunEvent::Kind::Stopped;
    appendEvent(run, event);
    return false;
}

void train_rank(const RunFolder& run, const Place& place, const std::string& device,
                const std::string& precision) {
    if (device != "cpu")
        load_gpu();
    std::optional<Team> joined;
    try {
        Team& team = joined.emplace(place, fail_at_once);
        const std::vector<int> named = namedGpus(device);
        if (!team.alone() &&
            (device == "cpu" || (!named.empty() && std::ssize(named) < place.local_ranks)))
            throw std::runtime_error("Each rank needs a GPU of its own. Pass --device auto.");
        const Compute compute =
            team.alone()
                ? open_device(device, precision)
                : open_gpu(named.empty() ? place.local_rank : named[place.local_rank], precision);
        team.connect(readFile(run.manifestPath(), std::numeric_limits<std::uintmax_t>::max()));
        train(run, compute, team, [&] { return stop_requested(run); });
    } catch (const std::exception& error) {
        if (place.ranks == 1)
            throw;
        if (joined && !joined->leads())
            joined->report(reason_of(error));
        fail_at_once(reason_of(error));
    }
}

} // namespace

void train_run(const RunFolder& run, const JobOptions& job) {
    const std::string busy = run.root().string() + " is already being trained";
    if (!std::filesystem::exists(run.manifestPath()))
        throw std::runtime_error(run.root().string() + " is not a run folder");
    const std::optional<Place> given = place_from_torchrun();
    if (!given && FileLock::isHeld(run.lockPath()))
        throw std::runtime_error(busy);
    const TrainOptions options = run.readManifest().options;
    const std::string chosen = job.device.empty() ? options.device : job.device;
    const auto gpus = static_cast<int>(namedGpus(chosen).size());
    if (job.detach)
        leave_the_terminal(run);
    std::signal(SIGHUP, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
    for (const int number : {SIGINT, SIGTERM})
        std::signal(number, [](int) { interrupted = true; });

    if (given && given->rank > 0)
        return train_rank(run, *given, chosen, options.precision);
    const FileLock lock(run.lockPath());
    if (!lock.acquired())
        throw std::runtime_error(busy);
    try {
        if (wait_for_turn(run, job.after)) {
            const Place place = given ? *given : fork_ranks(gpus);
            if (place.rank == 0)
                report_crashes_to(run);
            train_rank(run, place, chosen, options.precision);
            if (place.rank > 0)
                return;
        }
        std::filesystem::remove(run.stopPath());
    } catch (const std::exception& error) {
        appendLines(run.eventsPath(), failure_line(reason_of(error)));
        throw;
    }
}

} // namespace fvrt
