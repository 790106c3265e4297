#include "dataset/core/run_events.h"

#include "dataset/core/files.h"
#include "dataset/core/json.h"

#include <sys/utsname.h>

namespace fvrt {

using Kind = RunEvent::Kind;

NLOHMANN_JSON_SERIALIZE_ENUM(Kind, {{Kind::Unknown, nullptr},
                                    {Kind::Queued, "queued"},
                                    {Kind::Started, "started"},
                                    {Kind::Progress, "progress"},
                                    {Kind::Scored, "scored"},
                                    {Kind::Notice, "notice"},
                                    {Kind::Stopped, "stopped"},
                                    {Kind::Finished, "finished"},
                                    {Kind::Failed, "failed"}})

namespace {

/// A line that is no event, such as one cut short by a crash, comes back as Kind::Unknown.
RunEvent parseEvent(std::string_view line) {
    try {
        const Json json = parseJson(line);
        return {json.at("event").get<Kind>(), json.at("step"),          json.at("epoch"),
                json.at("progress"),          json.at("seconds"),       json.value("loss", 0.0),
                json.value("map", 0.0),       json.value("map50", 0.0), json.value("message", ""),
                json.value("host", "")};
    } catch (const std::exception&) {
        return {};
    }
}

} // namespace

std::string hostName() {
    utsname system{};
    ::uname(&system);
    return system.nodename;
}

std::string eventLine(const RunEvent& event) {
    Json json{{"event", event.kind},
              {"step", event.step},
              {"epoch", event.epoch},
              {"progress", event.progress},
              {"seconds", event.seconds}};
    if (event.kind == Kind::Progress)
        json["loss"] = event.loss;
    if (event.kind == Kind::Scored)
        json.update({{"map", event.map}, {"map50", event.map50}});
    if (!event.message.empty())
        json["message"] = event.message;
    if (!event.host.empty())
        json["host"] = event.host;
    return toLine(json);
}

void appendEvent(const RunFolder& run, const RunEvent& event) {
    appendLines(run.eventsPath(), eventLine(event));
}

bool RunFollower::refresh() {
    // The lock is looked at on both sides of the log, or a worker that ends or starts in between
    // would seem to have died.
    const bool wasAlive = FileLock::isHeld(m_run.lockPath());
    const std::uintmax_t before = m_offset;
    if (std::filesystem::exists(m_run.eventsPath())) {
        const std::string text = readFile(m_run.eventsPath(), std::uintmax_t{1} << 30, m_offset);
        std::size_t start = 0;
        for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos;
             start = end + 1)
            take(parseEvent(std::string_view(text).substr(start, end - start)));
        m_offset += start;
    }
    RunState state = m_logged;
    if (wasAlive || FileLock::isHeld(m_run.lockPath()))
        state = RunState::Running;
    else if (m_logged == RunState::Running)
        state = RunState::Died;
    const bool changed = m_offset != before || state != m_state;
    m_state = state;
    return changed;
}

double RunFollower::secondsLeft() const {
    const double done = m_latest.progress;
    return done > 0 ? m_latest.seconds * (1 - done) / done : 0;
}

void RunFollower::take(const RunEvent& event) {
    const auto undone = [&](const RunEvent& earlier) { return earlier.step > event.step; };
    switch (event.kind) {
    case Kind::Unknown:
        return;
    case Kind::Notice:
        if (std::ranges::find(m_notices, event.message) == m_notices.end())
            m_notices.push_back(event.message);
        return;
    case Kind::Failed:
        m_logged = RunState::Failed;
        m_failure = event.message;
        return;
    case Kind::Queued:
        m_logged = RunState::Running;
        m_started = {};
        break;
    case Kind::Started:
        // A resumed run repeats the steps after its checkpoint.
        std::erase_if(m_losses, undone);
        std::erase_if(m_scores, undone);
        m_logged = RunState::Running;
        m_failure.clear();
        m_started = event;
        break;
    case Kind::Progress:
        m_losses.push_back(event);
        break;
    case Kind::Scored:
        m_scores.push_back(event);
        break;
    case Kind::Stopped:
        m_logged = RunState::Stopped;
        break;
    case Kind::Finished:
        m_logged = RunState::Finished;
        break;
    }
    m_latest = event;
}

} // namespace fvrt
