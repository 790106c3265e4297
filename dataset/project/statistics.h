#pragma once

#include "dataset/project/project.h"

#include <array>

namespace fvrt {

struct ClassCounts {
    QString name;
    int boxes = 0;
    int images = 0;
    int occluded = 0;
    std::array<int, 3> byScale{}; ///< small, medium, large
};

/// Counts over the images indexed so far.
struct Statistics {
    explicit Statistics(const Project& project);

    int count(Status status) const { return m_byStatus[static_cast<size_t>(status)]; }
    int count(Subset subset) const { return m_bySubset[static_cast<size_t>(subset)]; }

    int boxes = 0;
    int occluded = 0;
    int finished = 0;
    int approved = 0; ///< of the finished
    std::vector<ClassCounts> classes;

private:
    std::array<int, statusCount> m_byStatus{};
    std::array<int, 4> m_bySubset{};
};

} // namespace fvrt
