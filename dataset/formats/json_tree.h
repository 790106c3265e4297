#pragma once

#include "dataset/error.h"

#include <nlohmann/json.hpp>

// Users' JSON files. Reading a value never throws: a missing or mistyped one is null, NaN or empty.
namespace fvrt {

/// Keeps the order of keys, and whether a number had a point.
using JsonTree = nlohmann::ordered_json;

/// Is offered each object in an array that is the value of one of the top object's keys. Returns
/// whether it took it, which leaves it out of the tree.
using JsonTaker = std::function<bool(const std::string& key, const JsonTree& object)>;

/// Throws Error with the cause.
JsonTree parseJsonTree(const QString& text, const JsonTaker& take = {});
/// As Python's json.dumps() spells it.
QByteArray pythonSpelling(const JsonTree& json);

const JsonTree& member(const JsonTree& object, const char* key);
const JsonTree& element(const JsonTree& array, size_t index);
/// The same if it is an array, or else an empty one.
const JsonTree& elements(const JsonTree& json);
/// Also of a number in quotes.
double numberIn(const JsonTree& json);
/// Also of a number or a truth value.
QString textIn(const JsonTree& json);

} // namespace fvrt
