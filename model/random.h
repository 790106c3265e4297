#pragma once

#include <cstdint>
#include <random>

namespace fvrt {

/// Random numbers named by what they are for, so a resumed run needs no generator state.
class Random {
public:
    enum class Use : std::uint32_t { Order, Augmentation, Denoising };

    Random(int seed, Use use, std::int64_t position) {
        std::seed_seq sequence{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(use),
                               static_cast<std::uint32_t>(position)};
        m_engine.seed(sequence);
    }

    double between(double low, double high) {
        return low + (high - low) * static_cast<double>(m_engine()) / 4294967296.0;
    }
    bool chance(double probability) { return between(0, 1) < probability; }
    std::size_t below(std::size_t count) {
        return static_cast<std::size_t>(between(0, static_cast<double>(count)));
    }

private:
    std::mt19937 m_engine;
};

} // namespace fvrt
