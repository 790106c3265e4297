#include "model/ops/map.h"

#include "model/ops/cpu_tasks.h"

#include <ATen/record_function.h>

namespace fvrt::ops {

using kernels::Activation;

struct Map::Node {
    std::vector<int64_t> sizes;
    Tensor value;
    Maps inputs = {};
    Reads reads = Reads::OwnRow;
    RowFunction compute = {};
    bool kept = false;
};

/// The computation of one map and of those that it waits for. Rows count through the batch.
class Map::Plan {
public:
    explicit Plan(Node& result) : m_height(result.sizes[1]) {
        result.kept = true;
        add(result, 0);
    }

    void run() {
        RECORD_FUNCTION("fused rows", c10::ArrayRef<const c10::IValue>());
        TaskQueue::run(m_steps.front().node->sizes[0] * m_height, [&](const auto& next) {
            Thread thread = start_thread();
            while (const std::optional<Index> y = next()) {
                row(thread, 0, *y);
                for (size_t index = 1; index < m_steps.size(); ++index)
                    if (const Step& step = m_steps[index]; step.is_stored())
                        std::copy_n(row(thread, index, *y), step.stride, step.stored_row(*y));
            }
        });
        Maps released; // destroyed together, since the steps point to their nodes
        for (const Step& step : m_steps) {
            if (!step.is_stored())
                continue;
            step.node->value = step.whole;
            std::ranges::move(std::exchange(step.node->inputs, {}), std::back_inserter(released));
        }
    }

private:
    struct Step {
        Node* node;
        Index stride;
        Tensor whole;                    ///< unless its rows only pass through
        Index reach = -1;                ///< how far from the result's row its rows are needed
        std::vector<size_t> inputs = {}; ///< among the steps

        Index ring_rows() const { return 2 * reach + 1; }
        bool is_stored() const { return whole.defined() && !inputs.empty(); }
        float* stored_row(Index y) const { return at_index(whole) + y * stride; }
    };

    /// The last few rows of a step. Those at the ends of a thread's share are computed twice.
    struct Ring {
        Tensor rows;
        std::vector<Index> held;
    };

    struct Thread {
        std::vector<Ring> rings;
        Tensor zeros;
    };

    size_t add(Node& node, Index reach) {
        const auto index =
            static_cast<size_t>(std::ranges::find(m_steps, &node, &Step::node) - m_steps.begin());
        if (index == m_steps.size())
            m_steps.push_back({&node, node.sizes[2] * node.sizes[3],
                               node.value.defined() ? node.value.contiguous()
                               : node.kept          ? at::empty(node.sizes)
                                                    : Tensor()});
        if (reach <= m_steps[index].reach)
            return index;
        m_steps[index].reach = reach;
        std::vector<size_t> inputs;
        for (const Map& input : node.inputs) {
            const bool wider = inputs.empty() && node.reads == Reads::Neighbours;
            inputs.push_back(add(*input.m_node, reach + (wider ? 1 : 0)));
        }
        m_steps[index].inputs = std::move(inputs);
        return index;
    }

    Thread start_thread() const {
        Thread thread{{}, at::zeros({std::ranges::max(m_steps, {}, &Step::stride).stride})};
        for (const Step& step : m_steps)
            thread.rings.push_back(
                {at::empty({step.inputs.empty() ? 0 : step.ring_rows(), step.stride}),
                 std::vector<Index>(step.ring_rows(), -1)});
        return thread;
    }

    const float* row(Thread& thread, size_t index, Index y) const {
        const Step& step = m_steps[index];
        if (step.inputs.empty())
            return step.stored_row(y);
        Ring& ring = thread.rings[index];
        const Index slot = y % step.ring_rows();
        float* out = index == 0 ? step.stored_row(y) : at_index(ring.rows, slot);
        if (std::exchange(ring.held[slot], y) == y)
            return out;
        c10::SmallVector<const float*, 8> in;
        for (const size_t input : step.inputs)
            in.push_back(row(thread, input, y));
        if (step.node->reads == Reads::Neighbours) {
            const size_t first = step.inputs.front();
            const float* zeros = at_index(thread.zeros);
            in.push_back(y % m_height > 0 ? row(thread, first, y - 1) : zeros);
            in.push_back((y + 1) % m_height > 0 ? row(thread, first, y + 1) : zeros);
        }
        step.node->compute({in.data(), in.size()}, out);
        return out;
    }

    Index m_height;
    std::vector<Step> m_steps; ///< the result's is first
};

Map::Map(Tensor value) {
    if (value.defined())
        m_node = std::make_shared<Node>(Node{value.sizes().vec(), std::move(value)});
}

Map::Map(Maps inputs, Reads reads, int64_t channels, RowFunction compute) {
    std::vector<int64_t> shape = inputs.at(0).sizes().vec();
    for (const Map& input : inputs) {
        shape.back() = input.channels();
        TORCH_CHECK(input.sizes() == shape, "a map has shape ", input.sizes(), ", not ", shape);
    }
    shape.back() = channels;
    m_node = std::make_shared<Node>(
        Node{std::move(shape), {}, std::move(inputs), reads, std::move(compute)});
}

bool Map::is_cpu() const {
    return !m_node->value.defined() || m_node->value.is_cpu();
}

at::IntArrayRef Map::sizes() const {
    return m_node->sizes;
}

bool Map::streams() const {
    // A row must be long enough to repay reading the weights, and a share its two ends.
    constexpr int64_t least_width = 64;
    constexpr int64_t least_share = 8;
    return !at::GradMode::is_enabled() && is_cpu() && sizes().size() == 4 &&
           sizes()[2] >= least_width &&
           sizes()[0] * sizes()[1] >= least_share * at::get_num_threads();
}

const Map& Map::kept() const {
    m_node->kept = true;
    return *this;
}

Tensor Map::value() const {
    if (!defined())
        return {};
    if (!m_node->value.defined())
        Plan(*m_node).run();
    return m_node->value;
}

Map finished(const Map& result, const Finish& finish) {
    const bool adds = finish.added.defined();
    if (!adds && finish.activation == Activation::None)
        return result;
    const Tensor y = adds ? result.value() + finish.added.value() : result.value();
    return finish.activation == Activation::Silu   ? at::silu(y)
           : finish.activation == Activation::Gelu ? at::gelu(y)
           : finish.activation == Activation::None ? y
           : adds                                  ? y.relu_()
                                                   : y.relu();
}

Tensor joined(const Maps& maps) {
    return maps.size() == 1 ? maps[0].value()
                            : at::cat(c10::fmap(maps, [](const Map& m) { return m.value(); }), -1);
}

} // namespace fvrt::ops
