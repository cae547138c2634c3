#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace tutti::exchange {

/// A piece of a JSON document. Asking for what is not there gives null, so that optional fields read simply.
struct Json {
    enum class Kind : std::uint8_t { null, scalar, array, object };
    Kind kind = Kind::null;
    std::string key;  ///< Its name in the object that holds it.
    Value scalar;
    std::vector<Json> items;

    const Json& operator[](std::string_view name) const;
    explicit operator bool() const { return kind != Kind::null; }
    bool is_text() const { return kind == Kind::scalar && std::holds_alternative<std::string>(scalar); }
    /// Empty unless it is a string.
    std::string text() const { return is_text() ? std::get<std::string>(scalar) : ""; }
    /// NaN unless it is a number, or a string that spells a finite one.
    double number() const;
    /// As a parameter's value. A list or null becomes its text in Python.
    Value value() const;
};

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

}  // namespace tutti::exchange
