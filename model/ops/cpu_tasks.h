#pragma once

#include "model/kernels/kernels.h"
#include "model/torch.h"

#include <mutex>

// Sharing the CPU kernels' work among threads.
namespace fvrt::ops {

using kernels::Index;
using kernels::Span;

/// The data of `tensor[index]`, or null for an undefined tensor.
inline float* at_index(const Tensor& tensor, Index index = 0) {
    return tensor.defined() ? tensor.data_ptr<float>() + index * tensor.stride(0) : nullptr;
}

inline Span part_of(Index count, Index part, Index parts) {
    return {count * part / parts, count * (part + 1) / parts};
}

/// Tasks for threads that run at unequal speeds. Each goes through its own share, and then takes
/// from the far end of another's. So it mostly gets neighbouring tasks, one after the other.
class TaskQueue {
public:
    /// Calls work(next) on each thread. next() gives its next task, or nothing.
    template <typename Work>
    static void run(Index count, const Work& work) {
        TaskQueue queue(count, std::min<Index>(count, at::get_num_threads()));
        at::parallel_for(0, std::ssize(queue.m_shares), 1, [&](Index own, Index /*end*/) {
            work([&queue, own] { return queue.take(own); });
        });
    }

private:
    struct alignas(64) Share {
        std::mutex mutex;
        Span left;
    };

    TaskQueue(Index count, Index threads) : m_shares(threads) {
        for (Index i = 0; i < threads; ++i)
            m_shares[i].left = part_of(count, i, threads);
    }

    std::optional<Index> take(Index own) {
        for (Index i = 0; i < std::ssize(m_shares); ++i) {
            Share& share = m_shares[(own + i) % std::ssize(m_shares)];
            const std::lock_guard lock(share.mutex);
            if (share.left.begin < share.left.end)
                return i == 0 ? share.left.begin++ : --share.left.end;
        }
        return std::nullopt;
    }

    std::vector<Share> m_shares;
};

template <typename Task>
void for_tasks(Index count, const Task& task) {
    TaskQueue::run(count, [&](const auto& next) {
        while (const std::optional<Index> number = next())
            task(*number);
    });
}

/// Each task is a span of rows.
template <typename Task>
void for_rows(Index rows, const Task& task) {
    const Index parts = std::min<Index>(rows, Index{8} * at::get_num_threads());
    for_tasks(parts, [&](Index part) { task(part_of(rows, part, parts)); });
}

} // namespace fvrt::ops
