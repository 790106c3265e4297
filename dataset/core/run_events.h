#pragma once

#include "dataset/core/run_folder.h"

#include <cstdint>
#include <string>
#include <vector>

namespace fvrt {

/// One line of a run's append-only log.
struct RunEvent {
    enum class Kind {
        Unknown,
        Queued,
        Started,
        Progress,
        Scored,
        Notice,
        Stopped,
        Finished,
        Failed
    };

    Kind kind = Kind::Unknown;
    std::int64_t step = 0; ///< updates made so far
    double epoch = 0;
    double progress = 0; ///< 0 to 1
    double seconds = 0;  ///< of training so far, over all starts
    double loss = 0;     ///< Progress only
    double map = 0;      ///< Scored only
    double map50 = 0;
    std::string message = {}; ///< Notice and Failed; for Started, the device
    std::string host = {};    ///< Started only: the machine's name
};

std::string hostName();
std::string eventLine(const RunEvent& event);
void appendEvent(const RunFolder& run, const RunEvent& event);

enum class RunState {
    Prepared, ///< no worker has started on it
    Running,
    Stopped,
    Finished,
    Failed, ///< the worker gave a reason
    Died    ///< the worker vanished without one
};

/// Follows a run's folder, reading only what was appended since the last look.
class RunFollower {
public:
    explicit RunFollower(RunFolder run) : m_run(std::move(run)) {}

    /// Returns whether anything changed.
    bool refresh();

    const RunFolder& folder() const { return m_run; }
    RunState state() const { return m_state; }
    const RunEvent& latest() const { return m_latest; }
    const std::vector<RunEvent>& losses() const { return m_losses; }
    const std::vector<RunEvent>& scores() const { return m_scores; }
    const std::vector<std::string>& notices() const { return m_notices; }
    const std::string& failure() const { return m_failure; }
    /// The latest worker's, with its device and machine.
    const RunEvent& started() const { return m_started; }
    double secondsLeft() const;

private:
    void take(const RunEvent& event);

    RunFolder m_run;
    std::uintmax_t m_offset = 0;
    RunState m_logged = RunState::Prepared;
    RunState m_state = RunState::Prepared;
    RunEvent m_latest;
    std::vector<RunEvent> m_losses;
    std::vector<RunEvent> m_scores;
    std::vector<std::string> m_notices;
    std::string m_failure;
    RunEvent m_started;
};

} // namespace fvrt
