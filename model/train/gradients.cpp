#include "model/train/gradients.h"

#include <torch/csrc/autograd/autograd.h>

namespace fvrt {
namespace {

constexpr int64_t least_buckets = 8;
constexpr int64_t largest_bucket = 6 << 20; // values

} // namespace

// Backward reaches the parameters in roughly the reverse of their order.
Gradients::Gradients(Tensors parameters, Team& team)
    : m_parameters(std::move(parameters)), m_team(team),
      m_packed(m_parameters, m_parameters.front().device()), m_edges{m_parameters.size()} {
    const int64_t bucket = std::min(whole().numel() / least_buckets, largest_bucket);
    for (size_t i = m_parameters.size(); i-- > 0;) {
        if (i == 0 || offset_of(m_edges.back()) - offset_of(i) >= bucket)
            m_edges.push_back(i);
        if (!team.alone())
            m_parameters[i].register_hook([this, i](const Tensor& found) { arrived(i, found); });
    }
}

int64_t Gradients::offset_of(size_t index) const {
    return index < parts().size() ? parts()[index].storage_offset() : whole().numel();
}

void Gradients::clear() {
    m_arrived.clear();
    whole().narrow(0, 0, offset_of(unsent())).zero_();
}

Tensors Gradients::differentiate(const Tensor& loss, bool last) {
    if (last && !m_team.alone())
        m_arrived.resize(m_parameters.size());
    return torch::autograd::grad({loss}, m_parameters, {}, false, false, /*allow_unused=*/true);
}

void Gradients::arrived(size_t index, const Tensor& gradient) {
    if (m_arrived.empty())
        return;
    m_arrived[index] = gradient;
    while (unsent() > 0) {
        const size_t begin = m_edges[m_sent.size() + 1];
        for (size_t i = begin; i < unsent(); ++i)
            if (!m_arrived[i].defined())
                return;
        add(m_arrived, begin, unsent());
        send_bucket();
    }
}

void Gradients::add(const Tensors& gradients, size_t begin, size_t end) {
    Tensors sums;
    Tensors terms;
    for (size_t i = begin; i < end; ++i) {
        if (!gradients[i].defined())
            continue;
        sums.push_back(parts()[i].flatten());
        terms.push_back(gradients[i].contiguous().flatten()); // equal strides keep this one launch
    }
    if (!sums.empty())
        at::_foreach_add_(sums, terms);
}

void Gradients::add(const Tensors& gradients) {
    add(gradients, 0, unsent());
}

void Gradients::send_bucket() {
    const int64_t begin = offset_of(m_edges[m_sent.size() + 1]);
    m_sent.push_back(m_team.sum(whole().narrow(0, begin, offset_of(unsent()) - begin)));
}

void Gradients::finish() {
    m_arrived.clear();
    m_sent_early = m_sent.size();
    while (unsent() > 0)
        send_bucket();
    for (const std::function<void()>& wait : std::exchange(m_sent, {}))
        wait();
}

} // namespace fvrt
