#include "app/worker/ranks.h"

#include <arpa/inet.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <charconv>
#include <csignal>

namespace fvrt {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

int number_in(const char* name) {
    const std::string text = variable(name);
    int value = -1;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ptr !=
            text.data() + text.size() ||
        value < 0)
        throw std::runtime_error(std::string(name) + " must be a number, as torchrun sets it.");
    return value;
}

void check(bool succeeded, const char* action) {
    if (!succeeded)
        throw std::system_error(errno, std::generic_category(), action);
}

} // namespace

std::optional<Place> place_from_torchrun() {
    if (variable("TORCHELASTIC_RUN_ID").empty() || number_in("WORLD_SIZE") < 2)
        return std::nullopt;
    // Machines count restarts differently, so their ranks would not find each other again.
    if (number_in("WORLD_SIZE") > number_in("LOCAL_WORLD_SIZE") &&
        variable("TORCHELASTIC_MAX_RESTARTS") > "0")
        throw std::runtime_error(
            "Leave out --max-restarts across machines. To resume, start torchrun again.");
    const int rank = number_in("RANK");
    return Place{.rank = rank,
                 .ranks = number_in("WORLD_SIZE"),
                 .local_rank = number_in("LOCAL_RANK"),
                 .local_ranks = number_in("LOCAL_WORLD_SIZE"),
                 .host = variable("MASTER_ADDR"),
                 .port = number_in("MASTER_PORT"),
                 .serves = rank == 0 && variable("TORCHELASTIC_USE_AGENT_STORE") != "True",
                 .attempt = variable("TORCHELASTIC_RESTART_COUNT")};
}

Place fork_ranks(int count) {
    if (count < 2)
        return {};
    // The store has no password, so it listens to this machine only.
    const int listener = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* general = reinterpret_cast<sockaddr*>(&address);
    socklen_t length = sizeof address;
    check(listener >= 0 && ::bind(listener, general, length) == 0 &&
              ::listen(listener, SOMAXCONN) == 0 && ::getsockname(listener, general, &length) == 0,
          "The ranks' port could not be opened");

    Place place{0, count, 0, count, "127.0.0.1", ntohs(address.sin_port), true, listener};
    const pid_t leader = ::getpid();
    for (int rank = 1; rank < count; ++rank) {
        const pid_t child = ::fork();
        check(child >= 0, "A rank could not be started");
        if (child > 0)
            continue;
        if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != leader)
            std::_Exit(1);
        ::close(listener);
        return {rank, count, rank, count, place.host, place.port};
    }
    return place;
}

} // namespace fvrt
