#include "worker/application/file_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "job/output_pattern.h"

namespace tutti::detail {
namespace {

/// Empty at the end.
std::string_view take_field(std::string_view& text) {
    constexpr std::string_view separators = " \t\r\n,;:=()[]";
    text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
    const std::string_view field = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(field.size());
    return field;
}

std::size_t line_at(std::string_view text, std::size_t offset) {
    return 1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n'));
}

std::string shown_field(std::string_view field) {
    return field.empty() ? "its end" : fmt::format("'{}'", field.substr(0, 40));
}

}  // namespace

std::optional<std::string> file_difference(std::string_view written, std::string_view right, double rtol,
                                           double atol) {
    if (written == right) return std::nullopt;
    if (rtol == 0 && atol == 0) {
        const std::size_t offset = std::ranges::mismatch(written, right).in1 - written.begin();
        return fmt::format("it differs from byte {} on, in line {}", offset + 1, line_at(written, offset));
    }
    for (std::string_view rest = written;;) {
        const std::string_view got = take_field(rest);
        const std::string_view wanted = take_field(right);
        if (got.empty() && wanted.empty()) return std::nullopt;
        if (got == wanted) continue;
        const double value = printed_number(got).value_or(NAN);
        const double expected = printed_number(wanted).value_or(NAN);
        if (std::isfinite(expected) && std::abs(value - expected) <= atol + rtol * std::abs(expected))
            continue;
        return fmt::format("line {} has {} in place of {}", line_at(written, written.size() - rest.size()),
                           shown_field(got), shown_field(wanted));
    }
}

}  // namespace tutti::detail
