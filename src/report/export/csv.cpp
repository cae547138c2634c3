#include "report/export/csv.h"

#include <charconv>

#include "report/text.h"

namespace tutti::detail {
namespace {

bool is_negative_number(std::string_view text) {
    double number = 0;
    const char* end = text.data() + text.size();
    return text.find_first_not_of("+-.0123456789eE") == std::string_view::npos &&
           std::from_chars(text.data(), end, number).ptr == end;
}

/// Looks past apostrophes too, so that removing the first one always gives back the original.
bool looks_like_formula(std::string_view text) {
    const std::size_t start = text.find_first_not_of(" '\n");
    return start != std::string_view::npos &&
           std::string_view("=+-@\t\r").find(text[start]) != std::string_view::npos &&
           !is_negative_number(text);
}

}  // namespace

std::string csv_text(std::string_view text) {
    std::string field = valid_utf8(text);
    if (looks_like_formula(field)) field.insert(0, "'");
    // Some spreadsheets split at semicolons and tabs.
    if (field.find_first_of("\",;\t\r\n") == std::string::npos) return field;
    std::string quoted = "\"";
    for (const char character : field) quoted.append(character == '"' ? 2 : 1, character);
    return quoted += '"';
}

std::string csv_field(const Value& value) {
    const auto* text = std::get_if<std::string>(&value);
    return text != nullptr ? csv_text(*text) : to_text(value);
}

std::string csv_line(const std::vector<Value>& fields) {
    std::string line;
    for (const Value& field : fields) {
        if (&field != &fields.front()) line += ',';
        line += csv_field(field);
    }
    // Readers skip a blank line, which is what one empty field would be.
    if (line.empty() && !fields.empty()) line = "\"\"";
    return line += '\n';
}

}  // namespace tutti::detail
