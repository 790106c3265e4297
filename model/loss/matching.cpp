#include "model/loss/matching.h"

#include <cmath>
#include <limits>
#include <map>

namespace fvrt {
namespace {

using std::int64_t;

double generalised_iou(const Box& a, const Box& b) {
    const double shared = intersection(a, b);
    const double joined = a.area() + b.area() - shared;
    const double hull = (std::max(a.x2, b.x2) - std::min(a.x1, b.x1)) *
                        (std::max(a.y2, b.y2) - std::min(a.y1, b.y1));
    return shared / joined - (hull - joined) / hull;
}

double pair_cost(const Box& box, double p, const Box& truth) {
    const double focal =
        0.25 * (1 - p) * (1 - p) * -std::log(p + 1e-8) - 0.75 * p * p * -std::log(1 - p + 1e-8);
    const double distance =
        std::abs(box.centreX() - truth.centreX()) + std::abs(box.centreY() - truth.centreY()) +
        std::abs(box.width() - truth.width()) + std::abs(box.height() - truth.height());
    return 2 * focal + 5 * distance + 2 * (1 - generalised_iou(box, truth));
}

/// Shortest augmenting paths with potentials, for rows <= columns. Returns each column's row.
template <typename Cost>
std::vector<int64_t> assign_rows(const Cost& cost, int64_t rows, int64_t columns) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const int64_t root = columns; // a virtual column that holds the row being placed
    std::vector<int64_t> owner(columns + 1, -1);
    std::vector<int64_t> came_from(columns + 1, root);
    std::vector<double> row_potential(rows, 0.0);
    std::vector<double> column_potential(columns + 1, 0.0);
    for (int64_t row = 0; row < rows; ++row) {
        std::vector<double> slack(columns + 1, infinity);
        std::vector<char> reached(columns + 1, 0);
        owner[root] = row;
        int64_t column = root;
        while (owner[column] >= 0) {
            reached[column] = 1;
            const int64_t from = owner[column];
            int64_t nearest = root;
            for (int64_t c = 0; c < columns; ++c) {
                if (reached[c] != 0)
                    continue;
                const double reduced = cost(from, c) - row_potential[from] - column_potential[c];
                if (reduced < slack[c]) {
                    slack[c] = reduced;
                    came_from[c] = column;
                }
                if (slack[c] < slack[nearest])
                    nearest = c;
            }
            const double step = slack[nearest];
            for (int64_t c = 0; c <= columns; ++c) {
                if (reached[c] != 0) {
                    row_potential[owner[c]] += step;
                    column_potential[c] -= step;
                } else {
                    slack[c] -= step;
                }
            }
            column = nearest;
        }
        for (; column != root; column = came_from[column])
            owner[column] = owner[came_from[column]];
    }
    owner.pop_back();
    return owner;
}

} // namespace

std::vector<int64_t> solve_assignment(std::span<const double> costs, int64_t rows,
                                      int64_t columns) {
    const auto cost = [&](int64_t row, int64_t column) {
        const double value = costs[row * columns + column];
        return std::isfinite(value) ? value : 1e9;
    };
    if (rows > columns)
        return assign_rows([&](int64_t a, int64_t b) { return cost(b, a); }, columns, rows);
    std::vector<int64_t> result(rows, -1);
    const std::vector<int64_t> owners = assign_rows(cost, rows, columns);
    for (int64_t column = 0; column < columns; ++column)
        if (owners[column] >= 0)
            result[owners[column]] = column;
    return result;
}

std::vector<Match> match_one_to_one(const Candidates& candidates,
                                    const std::vector<Object>& truths) {
    const int64_t count = std::ssize(candidates.boxes);
    std::vector<double> costs;
    costs.reserve(truths.size() * candidates.boxes.size());
    for (const Object& truth : truths)
        for (int64_t i = 0; i < count; ++i)
            costs.push_back(pair_cost(candidates.boxes[i],
                                      candidates.scores[i * candidates.classes + truth.label],
                                      truth.box));
    const std::vector<int64_t> chosen = solve_assignment(costs, std::ssize(truths), count);
    std::vector<Match> matches;
    for (size_t t = 0; t < truths.size(); ++t)
        if (chosen[t] >= 0)
            matches.push_back({chosen[t], truths[t]});
    return matches;
}

std::vector<Match> match_one_to_many(const Candidates& tokens, const std::vector<Box>& anchors,
                                     const std::vector<Object>& truths, double least_half_side) {
    constexpr int64_t tokens_per_truth = 10;
    struct Claim {
        int64_t token = 0;
        size_t truth = 0;
        double overlap = 0;
        double merit = 0;
    };
    std::map<int64_t, Claim> winners;
    for (size_t t = 0; t < truths.size(); ++t) {
        const Box& box = truths[t].box;
        const double reach_x = std::max(box.width() / 2, least_half_side);
        const double reach_y = std::max(box.height() / 2, least_half_side);
        std::vector<Claim> claims;
        for (int64_t i = 0; i < std::ssize(anchors); ++i) {
            if (std::abs(anchors[i].centreX() - box.centreX()) >= reach_x ||
                std::abs(anchors[i].centreY() - box.centreY()) >= reach_y)
                continue;
            const double overlap = iou(tokens.boxes[i], box);
            const double cubed = overlap * overlap * overlap;
            const double merit =
                std::sqrt(tokens.scores[i * tokens.classes + truths[t].label]) * cubed * cubed;
            if (merit > 0) // also drops NaN
                claims.push_back({i, t, overlap, merit});
        }
        const auto last = claims.begin() + std::min(tokens_per_truth, std::ssize(claims));
        std::ranges::partial_sort(claims, last, std::greater{}, &Claim::merit);
        for (auto claim = claims.begin(); claim != last; ++claim)
            if (Claim& winner = winners[claim->token]; claim->overlap > winner.overlap)
                winner = *claim;
    }

    std::vector<Claim> best(truths.size());
    for (const auto& [token, claim] : winners) {
        best[claim.truth].overlap = std::max(best[claim.truth].overlap, claim.overlap);
        best[claim.truth].merit = std::max(best[claim.truth].merit, claim.merit);
    }
    std::vector<Match> matches;
    matches.reserve(winners.size());
    for (const auto& [token, claim] : winners)
        matches.push_back({token, truths[claim.truth],
                           claim.merit / best[claim.truth].merit * best[claim.truth].overlap});
    return matches;
}

} // namespace fvrt
