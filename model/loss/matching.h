#pragma once

#include "dataset/core/box.h"

#include <cstdint>
#include <span>
#include <vector>

// Decides which prediction answers for which true box. Boxes are fractions of the image's sides.
namespace fvrt {

/// The least-cost assignment for a row-major matrix: each row's column, or -1 for rows left over.
/// Costs that are not finite count as very large.
std::vector<std::int64_t> solve_assignment(std::span<const double> costs, std::int64_t rows,
                                           std::int64_t columns);

struct Match {
    std::int64_t prediction = 0;
    Object truth;
    double weight =
        1; ///< in the loss, from 0 to 1; if one-to-many, also the score that it should give
};

/// One image's predictions.
struct Candidates {
    std::vector<Box> boxes;
    const float* scores; ///< [boxes, classes], after the sigmoid
    std::int64_t classes = 0;
};

/// Hungarian matching by focal class cost, L1 distance and GIoU.
std::vector<Match> match_one_to_one(const Candidates& candidates,
                                    const std::vector<Object>& truths);

/// Gives each true box its ten best candidates among those whose anchor's centre lies inside it.
/// `least_half_side` widens tiny boxes for that test.
std::vector<Match> match_one_to_many(const Candidates& tokens, const std::vector<Box>& anchors,
                                     const std::vector<Object>& truths, double least_half_side);

} // namespace fvrt
