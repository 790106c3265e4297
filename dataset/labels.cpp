#include "dataset/labels.h"

#include <QHash>
#include <QRandomGenerator>

#include <cmath>

namespace fvrt {

QString newBoxId() {
    return QString::number(QRandomGenerator::system()->generate64() >> 16, 36);
}

const LabelBox* findBox(const LabelBoxes& boxes, const QString& id) {
    const auto found = std::ranges::find(boxes, id, &LabelBox::id);
    return found == boxes.end() ? nullptr : &*found;
}

BoxChange BoxChange::between(const LabelBoxes& before, const LabelBoxes& after) {
    QHash<QString, size_t> positions;
    for (size_t i = 0; i < before.size(); ++i)
        positions.insert(before[i].id, i);

    BoxChange change;
    std::vector<bool> kept(before.size(), false);
    size_t next = 0;
    for (size_t i = 0; i < after.size(); ++i) {
        // A box that has moved up the list is dropped and put again.
        const size_t old = positions.value(after[i].id, before.size());
        const bool stays = old < before.size() && old >= next;
        if (stays) {
            kept[old] = true;
            next = old;
        }
        if (!stays || before[old] != after[i])
            change.put.push_back({static_cast<int>(i), after[i]});
    }
    for (size_t i = 0; i < before.size(); ++i)
        if (!kept[i])
            change.drop.append(before[i].id);
    return change;
}

void BoxChange::applyTo(LabelBoxes& boxes) const {
    std::erase_if(boxes, [&](const LabelBox& box) { return drop.contains(box.id); });
    const bool allNew = boxes.empty();
    for (const Put& entry : put) {
        const auto known =
            allNew ? boxes.end() : std::ranges::find(boxes, entry.box.id, &LabelBox::id);
        if (known != boxes.end())
            *known = entry.box;
        else
            boxes.insert(boxes.begin() + std::clamp<ptrdiff_t>(entry.index, 0, std::ssize(boxes)),
                         entry.box);
    }
}

bool sameInFile(const LabelBox& a, const LabelBox& b, QSize imageSize) {
    const double tolerance = 0.002 + 1e-6 * std::max(imageSize.width(), imageSize.height());
    const auto near = [tolerance](double u, double v) { return std::abs(u - v) <= tolerance; };
    return near(a.box.x1, b.box.x1) && near(a.box.y1, b.box.y1) && near(a.box.x2, b.box.x2) &&
           near(a.box.y2, b.box.y2) && a.label == b.label;
}

bool sameInFile(const LabelBoxes& a, const LabelBoxes& b, QSize imageSize) {
    return std::ranges::equal(
        a, b, [&](const LabelBox& u, const LabelBox& v) { return sameInFile(u, v, imageSize); });
}

LabelBoxes inheritIdentities(LabelBoxes read, const LabelBoxes& earlier, const QString& idPrefix) {
    struct Pair {
        double overlap;
        size_t now;
        size_t before;
    };
    std::vector<Pair> pairs;
    for (size_t now = 0; now < read.size(); ++now)
        for (size_t before = 0; before < earlier.size(); ++before)
            if (const double overlap = iou(read[now].box, earlier[before].box); overlap >= 0.5)
                pairs.push_back({overlap, now, before});
    std::ranges::stable_sort(pairs, std::greater{}, &Pair::overlap);

    std::vector<bool> used(earlier.size(), false);
    for (const Pair& pair : pairs) {
        LabelBox& box = read[pair.now];
        if (used[pair.before] || !box.id.isEmpty())
            continue;
        used[pair.before] = true;
        const LabelBox& old = earlier[pair.before];
        box = {old.id, box.label, box.box, old.occluded, old.model};
    }
    for (size_t i = 0; i < read.size(); ++i)
        if (read[i].id.isEmpty())
            read[i].id = idPrefix + QString::number(i);
    return read;
}

} // namespace fvrt
