#include "dataset/formats/file_labels.h"

#include <cmath>

namespace fvrt {
namespace {

constexpr int mostRemarks = 8;
constexpr double overhang = 1; // pixels; rounding and counting from 1 cause that much

bool fits(const LabelBoxes& boxes, QSize size) {
    return std::ranges::all_of(boxes, [&](const LabelBox& label) {
        return label.box.x2 <= size.width() + overhang && label.box.y2 <= size.height() + overhang;
    });
}

QString objectAt(int position) {
    return FileLabels::tr("object %1").arg(position + 1);
}

} // namespace

void FileLabels::remark(const QString& what, const QString& place) {
    const auto same = [&](const QString& earlier) { return earlier.endsWith(what); };
    if (remarks.size() < mostRemarks && std::ranges::none_of(remarks, same))
        remarks.append(place.isEmpty() ? what : tr("%1: %2").arg(place, what));
}

void FileLabels::reject(const QString& why, const QString& place) {
    damaged = true;
    remark(why, place);
}

void FileLabels::add(int position, const QString& label, const Box& box, bool occluded,
                     bool difficult) {
    const QString name = isClassName(label.trimmed()) ? label.trimmed() : label.simplified();
    if (!isClassName(name))
        reject(tr("it has no class, and was skipped"), objectAt(position));
    else if (!std::isfinite(box.x1 + box.y1 + box.x2 + box.y2))
        reject(tr("its box is missing or is not made of numbers; it was skipped"),
               objectAt(position));
    else if (std::ssize(boxes) == mostBoxes)
        reject(tr("more boxes than the limit of %1").arg(mostBoxes));
    else
        boxes.push_back({QString::number(position), name, box, occluded, {}, difficult});
}

void FileLabels::fitTo(const ImageInfo& image) {
    for (LabelBox& label : boxes) {
        const Box sound = ordered(label.box);
        if (std::exchange(label.box, sound) != sound)
            remark(tr("a minimum was above its maximum; they were swapped"),
                   objectAt(label.id.toInt()));
    }
    if (size != image.size && size == image.storedSize() && fits(boxes, size) &&
        !fits(boxes, image.size)) {
        for (LabelBox& label : boxes)
            label.box = image.upright(label.box);
        remark(tr(
            "the boxes were drawn before the image was turned upright, and were turned with it"));
    } else if (size != QSize() && size != image.size) {
        remark(tr("it states the size %1 × %2, but the image is %3 × %4")
                   .arg(size.width())
                   .arg(size.height())
                   .arg(image.size.width())
                   .arg(image.size.height()));
    }
    const auto isFractions = [](const LabelBox& label) {
        return label.box.x2 <= 1 && label.box.y2 <= 1 && label.box.width() < 1;
    };
    LabelBoxes inside;
    for (const LabelBox& label : boxes) {
        const QString place = objectAt(label.id.toInt());
        const Box box = toThousandths(label.box.clipped(frameOf(image.size)));
        if (!(box.area() > 0)) {
            reject(tr("the box has no area inside the image, and was skipped"), place);
        } else if (isFractions(label)) {
            reject(tr("the values look like fractions of the image, not pixels; it was skipped"),
                   place);
        } else {
            if (!fits({label}, image.size) || std::min(label.box.x1, label.box.y1) < -overhang)
                remark(tr("a box past the image's edge was clipped"), place);
            inside.push_back(label);
            inside.back().box = box;
        }
    }
    boxes = std::move(inside);
}

QHash<int, QString> Draft::idsOf(const FileLabels& read) const {
    const LabelBoxes named = inheritIdentities(read.boxes, earlier, "?");
    QHash<int, QString> ids;
    for (size_t i = 0; i < named.size(); ++i)
        ids.insert(read.boxes[i].id.toInt(), named[i].id);
    return ids;
}

double numberIn(const QString& text) {
    bool isNumber = false;
    const double value = QString(text).replace(',', '.').toDouble(&isNumber);
    return isNumber ? value : std::nan("");
}

bool flagIn(const QString& text) {
    const QString word = text.trimmed().toLower();
    return word == "true" || word == "yes" || numberIn(word) == 1;
}

} // namespace fvrt
