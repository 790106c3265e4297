#include "dataset/project/statistics.h"

#include "dataset/core/metrics.h"

namespace fvrt {

Statistics::Statistics(const Project& project) {
    QHash<QString, size_t> rows;
    for (const QString& name : project.classes()) {
        rows.insert(name, classes.size());
        classes.push_back({name});
    }
    std::vector<const ImageEntry*> lastSeenIn(classes.size(), nullptr);
    for (const ImageEntry& image : project.images()) {
        if (!image.indexed || image.deleted)
            continue;
        ++m_byStatus[static_cast<size_t>(image.status())];
        ++m_bySubset[static_cast<size_t>(image.subset)];
        finished += image.usable() ? 1 : 0;
        approved += image.usable() && image.status() == Status::Approved ? 1 : 0;
        for (const LabelBox& label : image.boxes) {
            const auto row = rows.constFind(label.label);
            if (row == rows.cend())
                continue;
            ClassCounts& counts = classes[*row];
            ++boxes;
            ++counts.boxes;
            ++counts.byScale[static_cast<size_t>(scaleOf(label.box.area())) - 1];
            counts.images += std::exchange(lastSeenIn[*row], &image) != &image ? 1 : 0;
            counts.occluded += label.occluded ? 1 : 0;
            occluded += label.occluded ? 1 : 0;
        }
    }
}

} // namespace fvrt
