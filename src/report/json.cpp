#include "report/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace tutti {

std::string json_text(std::string_view text) {
    return nlohmann::ordered_json(text).dump(-1, ' ', false,
                                             nlohmann::ordered_json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
    return nlohmann::ordered_json::parse(json_text(text)).get<std::string>();
}

std::string json_value(const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return json_text(*text);
    const auto* real = std::get_if<double>(&value);
    return real != nullptr && !std::isfinite(*real) ? "null" : to_text(value);
}

std::string json_values(const NamedValues& values) {
    JsonObject object;
    for (const auto& [name, value] : values) object.add(name, value);
    return object.text();
}

std::string json_list(const std::vector<std::string>& items) {
    std::string list = "[";
    for (const std::string& item : items) list.append(list.size() > 1 ? "," : "").append(item);
    return list += ']';
}

std::string indented_json(const std::string& json) {
    return nlohmann::ordered_json::parse(json).dump(2) + "\n";
}

JsonObject& JsonObject::nest(std::string_view key, std::string_view json) {
    members_.append(members_.empty() ? "" : ",").append(json_text(key)).append(":").append(json);
    return *this;
}

}  // namespace tutti
