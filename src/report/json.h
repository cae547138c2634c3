#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

// JSON as text, so that a million rows can be streamed and only one file reads the JSON library.

namespace tutti {

/// Replaces bytes that are not UTF-8, as in a compiler message that was cut short, by U+FFFD.
std::string valid_utf8(std::string_view text);

std::string json_text(std::string_view text);
/// NaN and infinity become null.
std::string json_value(const Value& value);
std::string json_values(const NamedValues& values);
/// The items are JSON already.
std::string json_list(const std::vector<std::string>& items);
std::string indented_json(const std::string& json);

class JsonObject {
public:
    JsonObject& add(std::string_view key, const Value& value) { return nest(key, json_value(value)); }
    JsonObject& count(std::string_view key, std::uint64_t number) {
        return nest(key, std::to_string(number));
    }
    JsonObject& nest(std::string_view key, std::string_view json);
    std::string text() const { return "{" + members_ + "}"; }

private:
    std::string members_;
};

}  // namespace tutti
