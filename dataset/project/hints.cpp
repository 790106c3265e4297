#include "dataset/project/hints.h"

#include <QSet>

#include <numeric>

namespace fvrt {
namespace {

using Kind = Hint::Kind;
using Indexes = std::vector<size_t>;

constexpr double insideShare = 0.9;

/// For each box, those that overlap it. In a pile, only the first few are compared.
std::vector<Indexes> neighboursOf(const LabelBoxes& boxes) {
    constexpr size_t most = 64;
    Indexes order(boxes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t i) { return boxes[i].box.x1; });
    std::vector<Indexes> neighbours(boxes.size());
    for (auto a = order.begin(); a != order.end(); ++a) {
        for (auto b = a + 1; b != order.end() && boxes[*b].box.x1 < boxes[*a].box.x2 &&
                             neighbours[*a].size() < most;
             ++b) {
            if (intersection(boxes[*a].box, boxes[*b].box) > 0) {
                neighbours[*a].push_back(*b);
                neighbours[*b].push_back(*a);
            }
        }
    }
    return neighbours;
}

/// The share of a grid of points in `box` that lie in any of `others`.
double shareCovered(const Box& box, const std::vector<Box>& others) {
    constexpr int side = 10;
    int covered = 0;
    for (int row = 0; row < side && !others.empty(); ++row) {
        for (int column = 0; column < side; ++column) {
            const double x = box.x1 + box.width() * (column + 0.5) / side;
            const double y = box.y1 + box.height() * (row + 0.5) / side;
            const auto holds = [&](const Box& other) {
                return x > other.x1 && x < other.x2 && y > other.y1 && y < other.y2;
            };
            covered += std::ranges::any_of(others, holds) ? 1 : 0;
        }
    }
    return 1.0 * covered / (side * side);
}

class Inspection {
public:
    Inspection(const LabelBoxes& boxes, QSize imageSize, const HintLimits& limits)
        : m_boxes(boxes), m_size(imageSize), m_limits(limits), m_neighbours(neighboursOf(boxes)) {}

    /// A reason why the box should not be there.
    std::optional<Kind> fault(size_t i) const {
        const Box& box = m_boxes[i].box;
        const auto [shorter, longer] = std::minmax({box.width(), box.height()});
        const auto repeats = [&](size_t other) {
            return other < i && iou(box, m_boxes[other].box) >= m_limits.duplicate;
        };
        if (m_limits.duplicate > 0 && std::ranges::any_of(m_neighbours[i], repeats))
            return Kind::Duplicate;
        if (longer < m_limits.speck)
            return Kind::Speck;
        if (m_limits.sliver > 0 && longer > m_limits.sliver * shorter && shorter < thickest &&
            !cutByBorder(box, m_size))
            return Kind::Sliver;
        return m_limits.group > 0 && isGroup(i) ? std::optional(Kind::Group) : std::nullopt;
    }

    /// What lies inside a much larger box is more likely in front of it than behind.
    bool isCovered(size_t i, const std::vector<std::optional<Kind>>& faults) const {
        const Box& box = m_boxes[i].box;
        std::vector<Box> covers;
        for (const size_t other : m_neighbours[i])
            if (const Box& cover = m_boxes[other].box;
                !faults[other] &&
                intersection(box, cover) < insideShare * std::min(box.area(), cover.area()) &&
                iou(box, cover) < 0.7)
                covers.push_back(cover);
        return m_limits.covered > 0 && !m_boxes[i].occluded &&
               shareCovered(box, covers) >= m_limits.covered;
    }

private:
    /// Carrots and beans are long too, but not as thin as a slip of the hand.
    static constexpr double thickest = 8;

    bool isGroup(size_t i) const {
        const Box& box = m_boxes[i].box;
        std::vector<Box> members;
        for (const size_t other : m_neighbours[i])
            if (const Box& member = m_boxes[other].box;
                m_boxes[other].label == m_boxes[i].label &&
                intersection(box, member) >= insideShare * member.area() &&
                2 * member.area() < box.area())
                members.push_back(member);
        return static_cast<double>(members.size()) >= m_limits.group &&
               shareCovered(box, members) >= 0.4;
    }

    const LabelBoxes& m_boxes;
    QSize m_size;
    HintLimits m_limits;
    std::vector<Indexes> m_neighbours;
};

QString pick(const QStringList& texts, Kind kind) {
    return texts[static_cast<int>(kind)];
}

} // namespace

std::vector<HintLimit> hintLimits() {
    return {
        {"duplicate", &HintLimits::duplicate, 1, Hint::tr("Duplicate: overlap (IoU) of at least")},
        {"sliver", &HintLimits::sliver, 100, Hint::tr("Sliver: sides in a ratio above")},
        {"speck", &HintLimits::speck, 100, Hint::tr("Speck: fewer pixels across than")},
        {"covered", &HintLimits::covered, 1,
         Hint::tr("Covered: share under other boxes of at least")},
        {"group", &HintLimits::group, 100, Hint::tr("Group: boxes of its class inside, at least")}};
}

QString Hint::key() const {
    return pick({"duplicate", "sliver", "speck", "covered", "group"}, kind);
}

QString Hint::title() const {
    return pick({tr("Duplicate box"), tr("Sliver"), tr("Speck"), tr("Mostly covered"),
                 tr("Box around a group")},
                kind);
}

QString Hint::rule() const {
    return pick({tr("Each object gets one box."),
                 tr("A box fits one object that can be recognised."),
                 tr("A box fits one object that can be recognised."),
                 tr("A partly hidden object is flagged as occluded."),
                 tr("Each object gets its own box, also in a pile.")},
                kind);
}

QString Hint::fixTitle() const {
    return kind == Kind::Covered ? tr("Flag it") : tr("Delete it");
}

LabelBoxes Hint::fixed(LabelBoxes boxes) const {
    for (LabelBox& label : boxes)
        label.occluded = label.occluded || label.id == box;
    if (kind != Kind::Covered)
        std::erase_if(boxes, [&](const LabelBox& label) { return label.id == box; });
    return boxes;
}

QJsonObject Hint::dismissal() const {
    return {{"hint", key()}, {"box", box}};
}

Hints hintsFor(const LabelBoxes& boxes, QSize imageSize, const HintLimits& limits,
               const Records& records) {
    QSet<std::pair<QString, QString>> dismissed;
    for (const Record& record : records)
        if (record.type() == "dismissal")
            dismissed.insert({record.string("hint"), record.string("box")});
    const Inspection inspection(boxes, imageSize, limits);
    std::vector<std::optional<Kind>> faults(boxes.size());
    for (size_t i = 0; i < boxes.size(); ++i)
        faults[i] = inspection.fault(i);
    Hints hints;
    for (size_t i = 0; i < boxes.size(); ++i) {
        const Hint hint{faults[i].value_or(Kind::Covered), boxes[i].id};
        if ((faults[i] || inspection.isCovered(i, faults)) &&
            !dismissed.contains({hint.key(), hint.box}))
            hints.push_back(hint);
    }
    return hints;
}

} // namespace fvrt
