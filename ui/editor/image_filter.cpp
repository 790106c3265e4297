#include "ui/editor/image_filter.h"

namespace fvrt {

bool ImageFilter::isOfKind(const ImageEntry& image) const {
    switch (kind) {
    case waitingForMe:
        return image.status() == Status::Conflict ||
               (image.status() == Status::Submitted &&
                image.review.objection(VerdictKind::Accept, me).isEmpty()) ||
               (image.status() == Status::Accepted &&
                image.review.objection(VerdictKind::Approve, me).isEmpty());
    case suggested:
        return std::ranges::any_of(image.suggestions,
                                   [&](const Suggestion& one) { return one.score >= leastScore; });
    case troubled:
        return !image.problems.empty();
    case hinted:
        return !image.hints.empty();
    case verified:
        return image.review.mark() == Mark::Verified;
    case empty:
        return image.usable() && image.boxes.empty();
    default:
        return kind < 0 || (image.indexed && image.status() == static_cast<Status>(kind));
    }
}

bool ImageFilter::hasBox(const ImageEntry& image) const {
    if (label.isEmpty() && kind != occluded && kind != difficult && kind != atBorder)
        return true;
    return std::ranges::any_of(image.boxes, [&](const LabelBox& box) {
        return (label.isEmpty() || box.label == label) && (kind != occluded || box.occluded) &&
               (kind != difficult || box.difficult) &&
               (kind != atBorder || cutByBorder(box.box, image.size));
    });
}

std::vector<int> ImageFilter::imagesOf(const Project& project) const {
    std::vector<int> listed;
    for (int index = 0; index < project.imageCount(); ++index) {
        const ImageEntry& image = project.image(index);
        if (!image.deleted && isOfKind(image) && hasBox(image) &&
            (person.isEmpty() || image.people.contains(person, Qt::CaseInsensitive)) &&
            (text.isEmpty() || image.path.contains(text, Qt::CaseInsensitive)))
            listed.push_back(index);
    }
    return listed;
}

} // namespace fvrt
