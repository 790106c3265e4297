#include "dataset/formats/json_tree.h"

#include "dataset/core/json.h"
#include "dataset/formats/file_labels.h"

#include <cmath>

namespace fvrt {
namespace {

const JsonTree& null() {
    static const JsonTree value;
    return value;
}

void spell(const JsonTree& json, std::string& text) {
    const auto plain = [](const JsonTree& value) { return value.dump(-1, ' ', true); };
    if (!json.is_structured()) {
        text += plain(json);
        return;
    }
    text += json.is_array() ? '[' : '{';
    for (auto item = json.begin(); item != json.end(); ++item) {
        text += item == json.begin() ? "" : ", ";
        text += json.is_object() ? plain(item.key()) + ": " : "";
        spell(*item, text);
    }
    text += json.is_array() ? ']' : '}';
}

} // namespace

JsonTree parseJsonTree(const QString& text, const JsonTaker& take) {
    if (QStringView(text).trimmed().isEmpty())
        throw Error(QCoreApplication::translate("Json", "the file is empty"));
    const std::string bytes = text.toStdString();
    std::string key;
    const auto offer = [&](int depth, JsonTree::parse_event_t event, JsonTree& parsed) {
        if (depth == 1 && event == JsonTree::parse_event_t::key)
            key = parsed;
        return depth != 2 || event != JsonTree::parse_event_t::object_end || !take(key, parsed);
    };
    try {
        requireShallow(bytes);
        return take ? JsonTree::parse(bytes, offer) : JsonTree::parse(bytes);
    } catch (const std::exception& error) {
        throw Error(QCoreApplication::translate("Json", "not valid JSON (%1)")
                        .arg(messageOf(error).section("] ", -1).section("; last read", 0, 0)));
    }
}

QByteArray pythonSpelling(const JsonTree& json) {
    std::string text;
    spell(json, text);
    return QByteArray::fromStdString(text);
}

const JsonTree& member(const JsonTree& object, const char* key) {
    const auto found = object.find(key);
    return found == object.end() ? null() : *found;
}

const JsonTree& element(const JsonTree& array, size_t index) {
    return array.is_array() && index < array.size() ? array[index] : null();
}

const JsonTree& elements(const JsonTree& json) {
    static const JsonTree none = JsonTree::array();
    return json.is_array() ? json : none;
}

double numberIn(const JsonTree& json) {
    return json.is_number() ? json.get<double>() : numberIn(textIn(json));
}

QString textIn(const JsonTree& json) {
    if (json.is_number_float())
        return QString::number(json.get<double>(), 'g', 17);
    return QString::fromStdString(json.is_string()                        ? json.get<std::string>()
                                  : json.is_number() || json.is_boolean() ? json.dump()
                                                                          : "");
}

} // namespace fvrt
