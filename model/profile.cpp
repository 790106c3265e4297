#include "model/profile.h"

#include <ATen/record_function.h>

#include <mutex>

namespace fvrt {
namespace {

using Clock = std::chrono::steady_clock;

// libtorch's callbacks are plain functions, so their state cannot be passed to them.
struct Ledger {
    const Compute* compute = nullptr;
    std::mutex mutex;
    std::map<std::string, OperatorTime> entries;
} ledger;
thread_local int depth = 0;
thread_local Clock::time_point entered;

bool is_wrapper(const at::RecordFunction& function) {
    const std::string_view name = function.name();
    return name.starts_with("autograd::") || name.ends_with("Differentiated");
}

std::unique_ptr<at::ObserverContext> enter(const at::RecordFunction& function) {
    if (!is_wrapper(function) && depth++ == 0)
        entered = Clock::now();
    return nullptr;
}

void leave(const at::RecordFunction& function, at::ObserverContext* /*context*/) {
    if (is_wrapper(function) || --depth > 0)
        return;
    synchronize(*ledger.compute);
    const std::chrono::duration<double, std::milli> spent = Clock::now() - entered;
    const std::string name = function.name();
    const std::lock_guard lock(ledger.mutex);
    OperatorTime& entry = ledger.entries[name];
    entry.name = name.starts_with("aten::") ? name.substr(6) : name;
    entry.milliseconds += spent.count();
    ++entry.calls;
}

} // namespace

std::vector<OperatorTime> profile(const Compute& compute, const std::function<void()>& work) {
    synchronize(compute);
    ledger.compute = &compute;
    ledger.entries.clear();
    const at::CallbackHandle handle = at::addGlobalCallback(
        at::RecordFunctionCallback(enter, leave).scopes({at::RecordScope::FUNCTION}));
    work();
    at::removeCallback(handle);
    std::vector<OperatorTime> result;
    result.reserve(ledger.entries.size());
    for (const auto& [name, entry] : ledger.entries)
        result.push_back(entry);
    std::ranges::sort(result, std::greater{}, &OperatorTime::milliseconds);
    return result;
}

} // namespace fvrt
