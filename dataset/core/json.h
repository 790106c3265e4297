#pragma once

#include "dataset/core/box.h"

#include <nlohmann/json.hpp>

// JSON spellings shared by the run folder, checkpoints and the prediction pipe.
namespace fvrt {

using Json = nlohmann::json;

/// Refuses nesting deeper than any of our formats has.
inline void requireShallow(std::string_view text) {
    // The library's own hook for this makes long arrays of objects take quadratic time.
    int depth = 0;
    bool inString = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '\\')
            ++i;
        else if (c == '"')
            inString = !inString;
        else if (!inString && (c == ']' || c == '}'))
            --depth;
        else if (!inString && (c == '[' || c == '{') && ++depth > 32)
            throw std::runtime_error("nested deeper than the limit of 32 levels");
    }
}

inline Json parseJson(std::string_view text) {
    requireShallow(text);
    return Json::parse(text);
}

/// Serialises to one line. Bytes that are not UTF-8, as in some paths, are replaced.
inline std::string toLine(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline void to_json(Json& json, const Object& object) {
    json = {object.label, object.box.x1, object.box.y1, object.box.x2, object.box.y2};
}

inline void from_json(const Json& json, Object& object) {
    object = {json.at(0), {json.at(1), json.at(2), json.at(3), json.at(4)}};
}

inline void to_json(Json& json, const Detection& detection) {
    json = Object{detection.label, detection.box};
    json.push_back(detection.score);
}

inline void from_json(const Json& json, Detection& detection) {
    const auto object = json.get<Object>();
    detection = {object.label, object.box, json.at(5)};
}

} // namespace fvrt
