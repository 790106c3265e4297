#include "model/train/team.h"

#include "model/device/gpu.h"

#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/HashStore.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

namespace fvrt {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto beat = 250ms;
constexpr auto longest_silence = 15s; // torchrun kills the survivors after 30
constexpr auto longest_wait_to_join = 10min;
constexpr auto longest_wait_for_the_leader = 6h; // which scores alone

std::string key(const char* name, int rank) {
    return name + std::to_string(rank);
}

} // namespace

struct Team::Links {
    c10::intrusive_ptr<c10d::Store> store;
    c10::intrusive_ptr<c10d::Backend> backend = {};
};

Team::Team(const Place& place, Lost lost) : m_place(place), m_lost(std::move(lost)) {
    if (alone())
        return;
    const auto join = [&](bool serves) {
        c10d::TCPStoreOptions options;
        options.port = static_cast<uint16_t>(place.port);
        options.isServer = serves;
        options.waitWorkers = false;
        options.timeout = longest_wait_to_join;
        if (serves && place.socket >= 0)
            options.masterListenFd = place.socket;
        const auto store = c10::make_intrusive<c10d::TCPStore>(place.host, options);
        store->setTimeout(longest_wait_for_the_leader);
        return c10::make_intrusive<c10d::PrefixStore>("fvrt" + place.attempt, store);
    };
    m_links = std::make_unique<Links>(Links{join(place.serves)});
    // A connection serves one request at a time, so the watcher has its own.
    m_watcher = std::jthread([this, store = join(false)](const std::stop_token& stop) {
        try {
            watch(stop, *store);
        } catch (const std::exception&) {
            m_lost("The connection between the ranks was lost.");
        }
    });
}

Team::~Team() = default;

/// The leader watches every follower's heartbeat, and they watch its.
void Team::watch(const std::stop_token& stop, c10d::Store& store) const {
    std::vector<std::pair<int64_t, Clock::time_point>> heard(m_place.ranks, {0, Clock::now()});
    for (; !stop.stop_requested(); std::this_thread::sleep_for(beat)) {
        store.add(key("beats/", m_place.rank), 1);
        if (store.check({"failure"}))
            return m_lost(store.get_to_str("failure"));
        for (int rank = leads() ? 1 : 0; rank < (leads() ? m_place.ranks : 1); ++rank) {
            const int64_t beats = store.add(key("beats/", rank), 0);
            if (beats != heard[rank].first)
                heard[rank] = {beats, Clock::now()};
            else if (Clock::now() - heard[rank].second >
                     (beats == 0 ? longest_wait_to_join : longest_silence))
                return m_lost(c10::str("Rank ", rank, " of ", m_place.ranks,
                                       beats == 0
                                           ? " never joined."
                                           : " was killed, or its machine is out of reach."));
        }
    }
}

void Team::connect(const std::string& manifest) {
    if (alone())
        return;
    const std::string digest = std::to_string(std::hash<std::string>()(manifest));
    if (leads())
        m_links->store->set("manifest", digest);
    else if (m_links->store->get_to_str("manifest") != digest)
        throw std::runtime_error("Its run folder is not a copy of rank 0's.");
    m_links->backend = gpu().connect(m_links->store, m_place.rank, m_place.ranks);
}

std::function<void()> Team::sum(const Tensor& tensor) {
    if (alone())
        return [] {};
    Tensors tensors{tensor};
    return [work = m_links->backend->allreduce(tensors)] { work->wait(); };
}

void Team::copy_from_leader(const Tensors& tensors) {
    if (alone())
        return;
    const Tensor joined = at::cat(c10::fmap(tensors, [](const Tensor& t) { return t.flatten(); }));
    sum(leads() ? joined : joined.zero_())();
    int64_t offset = 0;
    for (const Tensor& tensor : tensors) {
        tensor.copy_(joined.narrow(0, offset, tensor.numel()).view_as(tensor));
        offset += tensor.numel();
    }
}

std::string Team::order_key(int rank) const {
    return key("order/", rank) + '/' + std::to_string(m_orders);
}

void Team::give(const std::optional<Order>& order) {
    const auto bytes = std::bit_cast<std::array<uint8_t, sizeof(Order)>>(order.value_or(Order{-1}));
    for (int rank = 1; rank < m_place.ranks; ++rank)
        m_links->store->set(order_key(rank), std::vector(bytes.begin(), bytes.end()));
    ++m_orders;
    if (!order && !alone())
        disband();
}

std::optional<Team::Order> Team::receive() {
    const std::vector<uint8_t> sent = m_links->store->get(order_key(m_place.rank));
    m_links->store->deleteKey(order_key(m_place.rank));
    ++m_orders;
    std::array<uint8_t, sizeof(Order)> bytes{};
    std::copy_n(sent.begin(), std::min(sent.size(), bytes.size()), bytes.begin());
    if (const auto order = std::bit_cast<Order>(bytes); order.step >= 0)
        return order;
    disband();
    return std::nullopt;
}

void Team::disband() {
    gpu().synchronize();
    m_links->backend->shutdown();
    m_links->backend.reset();
    for (int rank = 1; leads() && rank < m_place.ranks; ++rank)
        m_links->store->wait({key("gone/", rank)});
    m_watcher = {};
    if (!leads())
        m_links->store->add(key("gone/", m_place.rank), 1);
}

void Team::report(const std::string& reason) {
    try {
        m_links->store->set("failure", c10::str("Rank ", m_place.rank, " failed. ", reason));
        m_links->store->check({"failure"}); // waits until it has arrived
    } catch (const std::exception&) {
        // The leader has gone already.
    }
}

bool collectives_work(at::Device device) {
    const auto backend = gpu().connect(c10::make_intrusive<c10d::HashStore>(), 0, 1);
    Tensors tensors{at::ones({1000}, device)};
    backend->allreduce(tensors)->wait();
    const bool kept = tensors[0].sum().item<float>() == 1000;
    backend->shutdown();
    return kept;
}

} // namespace fvrt
