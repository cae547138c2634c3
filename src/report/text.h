#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::detail {

/// Four significant digits, with no exponent at everyday sizes; "-" for NaN.
std::string number_text(double number);
/// 1,234,567
std::string count_text(std::uint64_t count);
/// "1 device", "2 devices"
std::string counted(std::uint64_t count, std::string_view noun);
/// 0.123 gives "12.3%".
std::string percent_text(double fraction);
/// "0.35 s", "42 s", "3 min 20 s", "5 h 12 min"
std::string duration_text(double seconds);
std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
void add_once(std::vector<std::string>& names, const std::string& name);
std::string trimmed(const std::string& text);
/// At most `limit` bytes and an ellipsis, cut between characters.
std::string shortened(std::string_view text, std::size_t limit);
/// One line that a terminal will show rather than obey.
std::string printable(std::string_view text);
/// Replaces bytes that are not UTF-8, as in a compiler message that was cut short, by U+FFFD.
std::string valid_utf8(std::string_view text);
/// The same as a JSON string.
std::string json_text(std::string_view text);

using Row = std::vector<std::string>;
/// Printable cells in aligned columns. The last cell of a row does not widen its column.
std::string aligned(const std::vector<Row>& rows, std::string_view indent = "  ");

}  // namespace tutti::detail
