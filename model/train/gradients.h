#pragma once

#include "model/device/compute.h"
#include "model/train/team.h"

namespace fvrt {

/// One update's gradients, summed over its passes and over the team's ranks. They lie in one
/// tensor, which is sent in buckets while backward is still working on the rest.
class Gradients {
public:
    Gradients(Tensors parameters, Team& team);
    Gradients(const Gradients&) = delete;
    Gradients& operator=(const Gradients&) = delete;

    const Tensor& whole() const { return m_packed.whole; }
    /// In the order of the parameters.
    const Tensors& parts() const { return m_packed.parts; }

    /// Starts an update, or starts it over. Buckets already sent were complete, and stay.
    void clear();
    /// Runs backward. In an update's `last` pass, buckets are sent as they fill; otherwise threads
    /// may call this at once.
    Tensors differentiate(const Tensor& loss, bool last);
    /// Takes what differentiate() returned.
    void add(const Tensors& gradients);
    /// Sends what is left and waits for the sums.
    void finish();

    /// Buckets of the latest update that were sent before its backward ended.
    size_t sent_early() const { return m_sent_early; }

private:
    void add(const Tensors& gradients, size_t begin, size_t end);
    void arrived(size_t index, const Tensor& gradient);
    void send_bucket();
    size_t unsent() const { return m_edges[m_sent.size()]; }
    int64_t offset_of(size_t index) const;

    Tensors m_parameters;
    Team& m_team;
    Packed m_packed;
    std::vector<size_t> m_edges; ///< of the buckets, falling from the parameter count to 0
    std::vector<std::function<void()>> m_sent;
    Tensors m_arrived; ///< empty outside a last pass
    size_t m_sent_early = 0;
};

} // namespace fvrt
