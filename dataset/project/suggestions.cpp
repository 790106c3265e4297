#include "dataset/project/suggestions.h"

#include "dataset/project/history.h"

#include <QJsonArray>

#include <cmath>

namespace fvrt {
namespace {

constexpr double sameObjectIou = 0.7;
constexpr double coveredIou = 0.5;

Suggestions readSuggestions(const Record& record) {
    Suggestions suggestions;
    for (const auto& value : record.body["boxes"].toArray()) {
        const QJsonObject box = value.toObject();
        suggestions.push_back({{box["id"].toString(), box["class"].toString(),
                                boxFromJson(box["xyxy"]), false, record.string("model")},
                               box["score"].toDouble()});
    }
    return suggestions;
}

} // namespace

Suggestions suggestionsFrom(const std::vector<Detection>& detections, const QStringList& classes,
                            const QString& model) {
    Suggestions kept;
    for (const auto& [label, exact, score] : detections) {
        const Box box{std::round(exact.x1), std::round(exact.y1), std::round(exact.x2),
                      std::round(exact.y2)};
        const auto repeats = [&](const Suggestion& better) {
            return iou(better.label.box, box) > sameObjectIou;
        };
        if (score >= leastSuggestionScore && box.area() > 0 && std::ranges::none_of(kept, repeats))
            kept.push_back({{newBoxId(), classes.at(label), box, false, model},
                            std::round(score * 1000) / 1000});
    }
    return kept;
}

QJsonObject suggestionFields(const Suggestions& suggestions) {
    QJsonArray boxes;
    for (const auto& [label, score] : suggestions)
        boxes.append(QJsonObject{{"id", label.id},
                                 {"class", label.label},
                                 {"xyxy", toJson(label.box)},
                                 {"score", score}});
    return {{"boxes", boxes},
            {"model", suggestions.empty() ? QString() : suggestions.front().label.model}};
}

Suggestions pendingSuggestions(const Records& records, const LabelBoxes& boxes) {
    Suggestions pending;
    QHash<QString, LabelBox> rejected;
    for (const Record& record : records) {
        const QString type = record.type();
        if (type == "suggestions")
            pending = readSuggestions(record);
        else if (type == "rejection")
            for (const Suggestion& suggestion : readSuggestions(record))
                rejected.insert(suggestion.label.id, suggestion.label);
        else if (type == "restoration")
            for (const Suggestion& suggestion : readSuggestions(record))
                rejected.remove(suggestion.label.id);
    }
    std::erase_if(pending, [&](const Suggestion& suggestion) {
        const LabelBox& own = suggestion.label;
        const auto covers = [&](const LabelBox& box) {
            // Suggestions of one batch are different objects, however close.
            const bool sibling = !box.model.isEmpty() && box.model == own.model;
            return box.id == own.id ||
                   iou(box.box, own.box) > (sibling ? sameObjectIou : coveredIou);
        };
        const auto wasRejected = [&](const LabelBox& box) {
            return box.label == own.label && iou(box.box, own.box) > sameObjectIou;
        };
        return std::ranges::any_of(boxes, covers) || std::ranges::any_of(rejected, wasRejected);
    });
    return pending;
}

} // namespace fvrt
