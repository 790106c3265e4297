#pragma once

#include "dataset/labels.h"
#include "dataset/store/record.h"

namespace fvrt {

/// A model's box that nobody has accepted or rejected yet.
struct Suggestion {
    LabelBox label; ///< its `model` says where it came from
    double score = 0;

    bool operator==(const Suggestion&) const = default;
};
using Suggestions = std::vector<Suggestion>;

constexpr double leastSuggestionScore = 0.05;
constexpr double defaultSuggestionScore = 0.3;

/// From detections in pixels, best first: whole-pixel boxes, one class for each object.
Suggestions suggestionsFrom(const std::vector<Detection>& detections, const QStringList& classes,
                            const QString& model);

/// The fields of a "suggestions", "rejection" or "restoration" record.
QJsonObject suggestionFields(const Suggestions& suggestions);

/// The latest suggestions, less those that were rejected or that cover one of `boxes`.
Suggestions pendingSuggestions(const Records& records, const LabelBoxes& boxes);

} // namespace fvrt
