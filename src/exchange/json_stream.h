#pragma once

// Heavy: for this folder only.

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "core/value.h"

namespace tutti::detail::exchange {

using Json = nlohmann::ordered_json;

/// Null for what is not there, so that optional fields read simply. More names lead further down.
const Json& member(const Json& object, std::string_view name);
const Json& member(const Json& object, std::string_view name, const auto&... further) {
    return member(member(object, name), further...);
}
inline bool has_member(const Json& object, std::string_view name) { return !member(object, name).is_null(); }
/// Empty unless it is a list or an object.
const Json& items_of(const Json& json);
/// Empty unless it is a string.
std::string text_of(const Json& json);
/// NaN unless it is a number or a boolean, or a string that spells a finite number.
double number_of(const Json& json);
/// As a parameter's value. A list or null becomes its text in Python.
Value value_of(const Json& json);

struct Document {
    Json header;            ///< Everything but the rows. Their table is there, and empty.
    bool cut_off = false;   ///< The file ended in the table.
    bool lost_row = false;  ///< It ended in a row.
};

/// Reads a JSON object, gzipped or not, whose member `cache`, `results` or `Results` may be too large to
/// hold. Its rows go to `on_row` one by one, with the header so far. Throws InputErrors that do not name the
/// file.
Document stream_json(const std::string& path,
                     const std::function<void(const Json& header, const Json& row)>& on_row);

/// JSON for one value. NaN and infinity become null, and bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Value& value);
/// What Python's str() gives.
std::string python_text(const Value& value);

}  // namespace tutti::detail::exchange
