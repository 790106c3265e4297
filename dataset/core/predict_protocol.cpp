#include "dataset/core/predict_protocol.h"

#include "dataset/core/json.h"

namespace fvrt {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelCard, model, classes, size, queries)

std::string cardLine(const ModelCard& card) {
    return toLine(card);
}

ModelCard parseCard(std::string_view line) {
    return parseJson(line).get<ModelCard>();
}

std::string detectionsLine(const std::vector<Detection>& detections) {
    return toLine(detections);
}

std::vector<Detection> parseDetections(std::string_view line) {
    return parseJson(line).get<std::vector<Detection>>();
}

} // namespace fvrt
