#pragma once

#include <c10/core/thread_pool.h>

#include <functional>

namespace fvrt {

/// Sets up this process for tensor work on `threads` cores (0: all) and returns their number.
int prepare_process(int threads);

/// The cores for each of `ranks` processes that share `threads` (0: all).
int threads_of_a_rank(int threads, int ranks);

/// Long-lived threads that each work on their own part of a batch. A narrow network's operators
/// are too short to share among cores one by one; whole passes share well.
class Crew {
public:
    /// Divides `threads` cores among `members`.
    Crew(int members, int threads);

    int size() const { return m_members; }
    /// Calls job(member) on every member at once. Rethrows what one of them threw.
    void run(const std::function<void(int)>& job);
    /// Calls job(0) to job(count - 1), each on whichever member is free.
    void share(std::size_t count, const std::function<void(std::size_t)>& job);

private:
    int m_members;
    c10::ThreadPool m_pool;
};

} // namespace fvrt
