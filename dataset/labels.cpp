#include "dataset/labels.h"

#include <QHash>
#include <QRandomGenerator>
#include <QSet>

#include <cmath>
#include <numeric>

namespace fvrt {

bool isClassName(const QString& name) {
    return !name.isEmpty() && name == name.trimmed() &&
           std::ranges::none_of(name, [](QChar c) { return c < u' ' && c != u'\t'; });
}

QString newBoxId() {
    return QString::number(QRandomGenerator::system()->generate64() >> 16, 36);
}

const LabelBox* findBox(const LabelBoxes& boxes, const QString& id) {
    const auto found = std::ranges::find(boxes, id, &LabelBox::id);
    return found == boxes.end() ? nullptr : &*found;
}

Box ordered(const Box& box) {
    return {std::min(box.x1, box.x2), std::min(box.y1, box.y2), std::max(box.x1, box.x2),
            std::max(box.y1, box.y2)};
}

Box toThousandths(const Box& box) {
    const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
    return {rounded(box.x1), rounded(box.y1), rounded(box.x2), rounded(box.y2)};
}

Box boundsOf(const QList<double>& coordinates) {
    const auto& c = coordinates;
    if (c.size() < 4 || c.size() % 2 == 1 || !std::isfinite(std::reduce(c.begin(), c.end())))
        return {std::nan(""), 0, 0, 0};
    Box box{c[0], c[1], c[0], c[1]};
    for (qsizetype i = 2; i < c.size(); i += 2)
        box = {std::min(box.x1, c[i]), std::min(box.y1, c[i + 1]), std::max(box.x2, c[i]),
               std::max(box.y2, c[i + 1])};
    return box;
}

LabelBoxes rescaled(LabelBoxes boxes, QSize from, QSize to) {
    for (LabelBox& label : boxes)
        label.box =
            label.box.scaled(1.0 * to.width() / from.width(), 1.0 * to.height() / from.height())
                .clipped(frameOf(to));
    return boxes;
}

bool cutByBorder(const Box& box, QSize imageSize) {
    return std::min(box.x1, box.y1) < 1.5 || box.x2 > imageSize.width() - 0.5 ||
           box.y2 > imageSize.height() - 0.5;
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
    const QSet<QString> dropped(drop.begin(), drop.end());
    std::erase_if(boxes, [&](const LabelBox& box) { return dropped.contains(box.id); });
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

double fileTolerance(QSize imageSize) {
    return 0.002 + 1e-6 * std::max(imageSize.width(), imageSize.height());
}

bool sameInFile(const Box& a, const Box& b, QSize imageSize) {
    const auto near = [&](double u, double v) {
        return std::abs(u - v) <= fileTolerance(imageSize);
    };
    return near(a.x1, b.x1) && near(a.y1, b.y1) && near(a.x2, b.x2) && near(a.y2, b.y2);
}

bool sameInFile(const LabelBoxes& a, const LabelBoxes& b, QSize imageSize, StatedFlags flags) {
    return std::ranges::equal(a, b, [&](const LabelBox& u, const LabelBox& v) {
        return sameInFile(u.box, v.box, imageSize) && u.label == v.label &&
               (!flags.occluded || u.occluded == v.occluded) &&
               (!flags.difficult || u.difficult == v.difficult);
    });
}

LabelBoxes inheritIdentities(LabelBoxes read, const LabelBoxes& earlier, const QString& idPrefix,
                             StatedFlags stated) {
    struct Pair {
        double overlap;
        size_t now;
        size_t before;
    };
    std::vector<Pair> pairs;
    const bool unmoved = sameInFile(read, earlier, {0, 0});
    for (size_t now = 0; now < read.size(); ++now) {
        read[now].id.clear();
        for (size_t before = unmoved ? now : 0; before < (unmoved ? now + 1 : earlier.size());
             ++before)
            if (const double overlap = iou(read[now].box, earlier[before].box); overlap >= 0.5)
                pairs.push_back({overlap, now, before});
    }
    std::ranges::stable_sort(pairs, std::greater{}, &Pair::overlap);

    std::vector<bool> used(earlier.size(), false);
    for (const Pair& pair : pairs) {
        LabelBox& box = read[pair.now];
        if (used[pair.before] || !box.id.isEmpty())
            continue;
        used[pair.before] = true;
        const LabelBox& old = earlier[pair.before];
        box = {old.id,    box.label,
               box.box,   stated.occluded ? box.occluded : old.occluded,
               old.model, stated.difficult ? box.difficult : old.difficult};
    }
    for (size_t i = 0; i < read.size(); ++i)
        if (read[i].id.isEmpty())
            read[i].id = idPrefix + QString::number(i);
    return read;
}

} // namespace fvrt
