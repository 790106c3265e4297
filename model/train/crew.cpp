#include "model/train/crew.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <malloc.h>
#include <opencv2/core/utility.hpp>

#include <future>

namespace fvrt {

int prepare_process(int threads) {
    // Freed tensors stay with the allocator; returning them costs a page fault for each 4 kB.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    mallopt(M_TOP_PAD, 64 << 20);
    cv::setNumThreads(0);
    at::Context::setFlushDenormal(true);
    // Setting it also stops MKL from shrinking the team, whose threads keep generated kernels.
    at::set_num_threads(threads > 0 ? threads : at::get_num_threads());
    return at::get_num_threads();
}

int threads_of_a_rank(int threads, int ranks) {
    if (ranks == 1)
        return threads;
    return std::max(1, (threads > 0 ? threads : cv::getNumberOfCPUs()) / ranks);
}

Crew::Crew(int members, int threads) : m_members(members), m_pool(members - 1) {
    at::set_num_threads(std::max(1, threads / members));
}

void Crew::run(const std::function<void(int)>& job) {
    std::vector<std::packaged_task<void()>> tasks;
    std::vector<std::future<void>> results;
    results.reserve(m_members);
    for (int member = 0; member < m_members; ++member)
        results.push_back(tasks.emplace_back([&job, member] { job(member); }).get_future());
    for (int member = 1; member < m_members; ++member) {
        m_pool.run([&task = tasks[member]] {
            at::internal::lazy_init_num_threads();
            at::Context::setFlushDenormal(true);
            task();
        });
    }
    tasks.front()();
    m_pool.waitWorkComplete();
    for (std::future<void>& result : results)
        result.get();
}

void Crew::share(std::size_t count, const std::function<void(std::size_t)>& job) {
    std::atomic<std::size_t> next = 0;
    run([&](int) {
        for (std::size_t i = next++; i < count; i = next++)
            job(i);
    });
}

} // namespace fvrt
