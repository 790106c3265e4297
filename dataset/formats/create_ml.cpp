#include "dataset/formats/create_ml.h"

namespace fvrt {
namespace {

/// Apple's tools accept both spellings.
const char* boxesKey(const JsonTree& entry) {
    return entry.contains("annotation") ? "annotation" : "annotations";
}

Box boxOf(const JsonTree& object) {
    const auto value = [&](const char* key) {
        return numberIn(member(member(object, "coordinates"), key));
    };
    return Box::fromCentre(value("x"), value("y"), value("width"), value("height"));
}

/// A file with one entry goes with the image that it is named after, even a renamed one.
std::optional<size_t> entryFor(const JsonTree& file, const ImageInfo& image) {
    const QString name = image.path.section('/', -1);
    for (size_t i = 0; i < file.size(); ++i)
        if (CreateMl::imageName(file[i]).section('/', -1) == name)
            return i;
    return file.size() == 1 && file[0].is_object() ? std::optional<size_t>(0) : std::nullopt;
}

} // namespace

bool CreateMl::isOne(const JsonTree& file) {
    return file.is_array() && (file.empty() || std::ranges::any_of(file, [](const JsonTree& entry) {
                                   return !imageName(entry).isEmpty() &&
                                          entry.contains(boxesKey(entry));
                               }));
}

QString CreateMl::imageName(const JsonTree& entry) {
    return textIn(member(entry, entry.contains("image") ? "image" : "imagefilename"))
        .replace('\\', '/');
}

FileLabels CreateMl::labelsOf(const JsonTree& entry) {
    FileLabels labels{.verified = flagIn(textIn(member(entry, "verified")))};
    const JsonTree& objects = member(entry, boxesKey(entry));
    if (!objects.is_array())
        labels.reject(tr("the image's entry has no list of annotations"));
    int position = 0;
    for (const JsonTree& object : elements(objects))
        labels.add(position++, textIn(member(object, "label")), boxOf(object), false, false);
    return labels;
}

std::optional<FileLabels> CreateMl::read(const JsonTree& file, const ImageInfo& image) {
    const std::optional<size_t> entry = entryFor(file, image);
    if (!entry)
        return std::nullopt;
    FileLabels labels = labelsOf(file[*entry]);
    labels.fitTo(image);
    labels.shared = file.size() > 1;
    return labels;
}

QByteArray CreateMl::rewritten(JsonTree file, const ImageInfo& image, const Draft& draft) {
    const QHash<int, QString> ids = draft.idsOf(read(file, image).value_or(FileLabels()));
    const size_t at = entryFor(file, image).value_or(file.size());
    if (at == file.size())
        file.push_back(JsonTree::object(
            {{"image", image.path.section('/', -1).toStdString()}, {"verified", false}}));
    JsonTree& entry = file[at];
    if (flagIn(textIn(member(entry, "verified"))) != draft.verified)
        entry["verified"] = draft.verified;

    JsonTree& objects = entry[boxesKey(entry)];
    Fragments own;
    Fragments& fragments = draft.fragments != nullptr ? *draft.fragments : own;
    for (const auto& [position, id] : ids.asKeyValueRange())
        fragments.insert(id, QString::fromStdString(objects[position].dump()));
    objects = JsonTree::array();
    for (const LabelBox& label : draft.boxes) {
        JsonTree object = parseJsonTree(fragments.value(label.id, "{}"));
        if (textIn(member(object, "label")).trimmed() != label.label)
            object["label"] = label.label.toStdString();
        if (!sameInFile(ordered(boxOf(object)).clipped(frameOf(image.size)), label.box, image.size))
            object["coordinates"].update({{"x", label.box.centreX()},
                                          {"y", label.box.centreY()},
                                          {"width", label.box.width()},
                                          {"height", label.box.height()}});
        objects.push_back(std::move(object));
    }
    return pythonSpelling(file);
}

} // namespace fvrt
