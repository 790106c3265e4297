#include "dataset/formats/coco.h"

#include "dataset/core/files.h"
#include "dataset/core/json.h"
#include "dataset/error.h"

#include <map>

namespace fvrt {
namespace {

Json cornerAndSize(const Box& box) {
    return {box.x1, box.y1, box.width(), box.height()};
}

Box boxFrom(const Json& entry) {
    const Json& bbox = entry.at("bbox");
    const double x = bbox.at(0);
    const double y = bbox.at(1);
    return {x, y, x + bbox.at(2).get<double>(), y + bbox.at(3).get<double>()};
}

template <typename Reader>
void readCoco(const QString& path, const Reader& reader) {
    const std::string text = readFile(toPath(path), std::uintmax_t{Coco::largestMegabytes} << 20);
    try {
        reader(parseJson(text));
    } catch (const std::exception& error) {
        throw Error(Coco::tr("%1 cannot be read as COCO: %2").arg(path, messageOf(error)));
    }
}

/// Numbers the ids of `entries` in ascending order, as pycocotools does.
std::map<Json, int> positionsOf(const Json& entries) {
    std::map<Json, int> positions;
    for (const Json& entry : entries)
        positions[entry.at("id")] = 0;
    int next = 0;
    for (auto& [id, position] : positions)
        position = next++;
    return positions;
}

int positionOf(const std::map<Json, int>& positions, const Json& entry, const char* key) {
    const auto found = positions.find(entry.at(key));
    if (found == positions.end())
        throw Error(Coco::tr("%1 %2 is not declared with the true boxes")
                        .arg(key, QString::fromStdString(entry.at(key).dump())));
    return found->second;
}

} // namespace

QByteArray Coco::truth(const std::vector<CocoImage>& images, const QStringList& classes) {
    Json json{{"info", {{"description", "Exported by FVRT Workbench"}}},
              {"licenses", Json::array()},
              {"categories", Json::array()},
              {"images", Json::array()},
              {"annotations", Json::array()}};
    for (int i = 0; i < classes.size(); ++i)
        json["categories"].push_back({{"id", i + 1}, {"name", classes[i].toStdString()}});
    Json& annotations = json["annotations"];
    for (const CocoImage& image : images) {
        json["images"].push_back({{"id", image.id},
                                  {"file_name", image.file.toStdString()},
                                  {"width", image.size.width()},
                                  {"height", image.size.height()}});
        for (const LabelBox& label : image.boxes) {
            annotations.push_back({{"id", annotations.size() + 1},
                                   {"image_id", image.id},
                                   {"category_id", classes.indexOf(label.label) + 1},
                                   {"bbox", cornerAndSize(label.box)},
                                   {"area", label.box.area()},
                                   {"iscrowd", 0},
                                   {"attributes", {{"occluded", label.occluded}}}});
            if (label.difficult)
                annotations.back()["attributes"]["difficult"] = true;
        }
    }
    return QByteArray::fromStdString(toLine(json));
}

QByteArray Coco::results(const std::vector<CocoImage>& images) {
    QByteArray text = "[";
    for (const CocoImage& image : images) {
        for (const Detection& detection : image.detections) {
            const Json entry{{"image_id", image.id},
                             {"category_id", detection.label + 1},
                             {"bbox", cornerAndSize(detection.box)},
                             {"score", detection.score}};
            text.append(text.size() > 1 ? ",\n" : "").append(entry.dump());
        }
    }
    return text + "]\n";
}

Coco::Scored Coco::read(const QString& truthPath, const QString& resultsPath) {
    Scored scored;
    std::map<Json, int> images;
    std::map<Json, int> categories;
    readCoco(truthPath, [&](const Json& json) {
        images = positionsOf(json.at("images"));
        categories = positionsOf(json.at("categories"));
        scored.images.resize(images.size());
        scored.classes.resize(std::ssize(categories));
        for (const Json& entry : json.at("categories"))
            scored.classes[positionOf(categories, entry, "id")] =
                QString::fromStdString(entry.value("name", ""));
        for (const Json& entry : json.at("annotations")) {
            const Box box = boxFrom(entry);
            const Json crowd = entry.value("iscrowd", Json());
            scored.images[positionOf(images, entry, "image_id")].truths.push_back(
                {positionOf(categories, entry, "category_id"), box, entry.value("area", box.area()),
                 crowd.is_boolean() ? crowd.get<bool>() : crowd == 1});
        }
    });
    readCoco(resultsPath, [&](const Json& json) {
        for (const Json& entry : json)
            scored.images[positionOf(images, entry, "image_id")].detections.push_back(
                {positionOf(categories, entry, "category_id"), boxFrom(entry), entry.at("score")});
    });
    return scored;
}

} // namespace fvrt
