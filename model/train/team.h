#pragma once

#include "model/torch.h"

#include <thread>

namespace c10d {
class Backend;
class Store;
} // namespace c10d

namespace fvrt {

/// This process's place among those that train one run, and where they meet.
struct Place {
    int rank = 0;
    int ranks = 1;
    int local_rank = 0; ///< among the ranks on this machine
    int local_ranks = 1;
    std::string host = {};
    int port = 0;
    bool serves = false;      ///< whether this process runs the meeting's store
    int socket = -1;          ///< one that is already bound for that, if any
    std::string attempt = {}; ///< tells this meeting's keys from an earlier one's
};

/// The ranks of one run. Rank 0 leads: it alone keeps the clock and writes the run folder.
/// In a team of one, nothing is sent.
class Team {
public:
    /// What the leader tells the others before each update.
    struct Order {
        int64_t step = 0;
        double progress = 0;
    };
    /// Told the reason, on another thread, when a rank has failed or vanished. The others may then
    /// wait for it for ever, so this ends the process.
    using Lost = std::function<void(const std::string&)>;

    explicit Team(const Place& place = {}, Lost lost = {});
    ~Team();

    const Place& place() const { return m_place; }
    bool leads() const { return m_place.rank == 0; }
    bool alone() const { return m_place.ranks == 1; }

    /// Links the ranks' current GPUs, after checking that all hold the same `manifest`.
    void connect(const std::string& manifest);
    /// Starts replacing `tensor` with its sum over the ranks. Work queued after a call of the
    /// returned function sees the result.
    std::function<void()> sum(const Tensor& tensor);
    /// Overwrites float32 tensors with the leader's.
    void copy_from_leader(const Tensors& tensors);

    /// No order dismisses the others, and returns once they have gone.
    void give(const std::optional<Order>& order);
    std::optional<Order> receive();
    /// Passes a follower's failure on to the leader.
    void report(const std::string& reason);

private:
    void watch(const std::stop_token& stop, c10d::Store& store) const;
    void disband();
    std::string order_key(int rank) const;

    Place m_place;
    Lost m_lost;
    int64_t m_orders = 0;
    struct Links;
    std::unique_ptr<Links> m_links;
    std::jthread m_watcher;
};

/// Sums a tensor over a team of one on the current GPU, which shows that NCCL loads and runs.
bool collectives_work(at::Device device);

} // namespace fvrt
