#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace tutti::detail {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

std::size_t width_of(std::string_view text) {
    return text.size() - std::ranges::count_if(text, continues_character);
}

}  // namespace

std::string number_text(double number) {
    if (std::isnan(number)) return "-";
    if (std::abs(number) >= 9999.5 && std::abs(number) < 1e9) return fmt::format("{:.0f}", number);
    return fmt::format("{:.4g}", number);
}

std::string count_text(std::uint64_t count) {
    if (count < 1000) return std::to_string(count);
    return fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string percent_text(double fraction) {
    return std::isnan(fraction) ? "-" : fmt::format("{:.1f}%", 100 * fraction);
}

std::string duration_text(double seconds) {
    if (!std::isfinite(seconds)) return "-";
    if (seconds < 9.995) return fmt::format("{:.2f} s", seconds);
    const double whole = std::round(seconds);
    if (whole < 60) return fmt::format("{:.0f} s", whole);
    if (whole < 3600) return fmt::format("{:.0f} min {:.0f} s", std::floor(whole / 60), std::fmod(whole, 60));
    return fmt::format("{:.0f} h {:.0f} min", std::floor(whole / 3600),
                       std::floor(std::fmod(whole, 3600) / 60));
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) text.append(&part == &parts.front() ? "" : separator).append(part);
    return text;
}

void add_once(std::vector<std::string>& names, const std::string& name) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

std::string trimmed(const std::string& text) {
    const std::size_t start = std::min(text.size(), text.find_first_not_of(' '));
    return text.substr(start, text.find_last_not_of(' ') + 1 - start);
}

std::string shortened(std::string_view text, std::size_t limit) {
    if (text.size() <= limit) return std::string(text);
    while (limit > 0 && continues_character(text[limit])) --limit;
    return std::string(text.substr(0, limit)) + "...";
}

std::string printable(std::string_view text) {
    std::string line = valid_utf8(text);
    std::ranges::replace_if(
        line, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
    return line;
}

std::string valid_utf8(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
    return nlohmann::ordered_json::parse(json_text(text)).get<std::string>();
}

std::string json_text(std::string_view text) {
    return nlohmann::ordered_json(text).dump(-1, ' ', false,
                                             nlohmann::ordered_json::error_handler_t::replace);
}

std::string aligned(const std::vector<Row>& rows, std::string_view indent) {
    std::vector<std::size_t> widths;
    for (const Row& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t k = 0; k + 1 < row.size(); ++k)
            widths[k] = std::max(widths[k], width_of(printable(row[k])));
    }
    std::string text;
    for (const Row& row : rows) {
        std::string line(indent);
        for (std::size_t k = 0; k < row.size(); ++k) {
            const std::string cell = printable(row[k]);
            line += cell;
            if (k + 1 < row.size()) line.append(widths[k] - width_of(cell) + 2, ' ');
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text += line + '\n';
    }
    return text;
}

}  // namespace tutti::detail
