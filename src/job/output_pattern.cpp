#include "job/output_pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <regex>

namespace tutti::detail {
namespace {

constexpr std::string_view regex_signs = R"(\^$.|?*+()[]{})";
constexpr std::size_t longest_pattern = 1000;
/// The matcher recurses for each character.
constexpr std::size_t longest_matched_text = 4000;

std::string as_plain_text(const std::string& text) {
    std::string escaped;
    for (const char letter : text) {
        if (regex_signs.find(letter) != std::string::npos) escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

std::string with_values(const Expression& pattern,
                        const std::function<std::string(const Expression&)>& value) {
    const std::string& text = pattern.text;
    std::string result;
    for (std::size_t k = 0; k < text.size(); ++k) {
        const std::size_t end = text[k] == '{' ? text.find('}', k) : std::string::npos;
        if (end != std::string::npos && text.find_first_not_of("0123456789,", k + 1) < end) {
            result += as_plain_text(value({text.substr(k + 1, end - k - 1), pattern.origin}));
            k = end;
            continue;
        }
        result += text[k];
        if (text[k] == '\\' && k + 1 < text.size()) result += text[++k];
    }
    return result;
}

std::regex regex_from(const std::string& text, const Expression& written) {
    if (text.size() > longest_pattern)
        fail_at(written.origin,
                fmt::format("a pattern is longer than the limit of {} bytes", longest_pattern));
    try {
        return std::regex(text);
    } catch (const std::regex_error& error) {
        fail_at(written.origin, fmt::format("'{}' is no regular expression: {}", written.text, error.what()));
    }
}

/// Text that every match starts with. Looking for it is far quicker than matching.
std::string fixed_start(std::string_view pattern) {
    if (pattern.find('|') != std::string::npos) return "";
    if (pattern.starts_with('^')) pattern.remove_prefix(1);
    std::size_t end = pattern.find_first_of(regex_signs);
    const bool last_is_optional = end != std::string::npos && end > 0 &&
                                  std::string_view("?*{").find(pattern[end]) != std::string::npos;
    if (last_is_optional) --end;
    return std::string(pattern.substr(0, end));
}

std::size_t line_ends_in(std::string_view pattern) {
    auto count = static_cast<std::size_t>(std::ranges::count(pattern, '\n'));
    for (std::size_t k = 0; k + 1 < pattern.size(); ++k) {
        if (pattern[k] != '\\') continue;
        ++k;
        if (pattern[k] == 'n') ++count;
    }
    return count;
}

}  // namespace

struct OutputPattern::Compiled {
    std::optional<std::string> last_in(std::string_view lines) const {
        if (lines.find(start) == std::string::npos) return std::nullopt;
        std::string shown(lines.substr(0, longest_matched_text));
        if (lines.size() > longest_matched_text) {
            constexpr std::size_t half = longest_matched_text / 2;
            shown.replace(half, half, "\r").append(lines.substr(lines.size() - half));
        }
        std::optional<std::string> found;
        for (std::sregex_iterator match(shown.begin(), shown.end(), regex), end; match != end; ++match)
            found = match->str(regex.mark_count() > 0 ? 1 : 0);
        return found;
    }

    std::string text;
    std::regex regex;
    std::string start = fixed_start(text);
    std::size_t further_lines = line_ends_in(text);
};

OutputPattern::OutputPattern(const Expression& pattern, const Scope& scope) {
    const std::string text =
        with_values(pattern, [&](const Expression& part) { return to_text(evaluate(part, scope)); });
    compiled_ = std::make_unique<Compiled>(Compiled{text, regex_from(text, pattern)});
}

OutputPattern::~OutputPattern() = default;

std::vector<Expression> OutputPattern::parts_of(const Expression& pattern, bool captures_number) {
    std::vector<Expression> parts;
    const std::string text = with_values(pattern, [&](const Expression& part) {
        parts.push_back(part);
        return std::string("0");
    });
    if (regex_from(text, pattern).mark_count() == 0 && captures_number) {
        fail_at(
            pattern.origin,
            fmt::format("'{}' needs brackets around the number, as in 'took ([0-9.]+) ms'", pattern.text));
    }
    return parts;
}

const std::string& OutputPattern::text() const { return compiled_->text; }

std::optional<std::string> OutputPattern::find_last(std::string_view output) const {
    constexpr std::size_t none = std::string::npos;
    for (std::size_t line_end = output.size();;) {
        const std::size_t before = line_end == 0 ? none : output.rfind('\n', line_end - 1);
        const std::size_t start = before == none ? 0 : before + 1;
        std::size_t end = line_end;
        for (std::size_t k = 0; k < compiled_->further_lines && end < output.size(); ++k)
            end = std::min(output.find('\n', end + 1), output.size());
        std::string_view lines = output.substr(start, end - start);
        if (lines.ends_with('\r')) lines.remove_suffix(1);
        if (std::optional<std::string> found = compiled_->last_in(lines)) return found;
        if (before == none) return std::nullopt;
        line_end = before;
    }
}

std::optional<double> printed_number(std::string_view text) {
    std::string plain(text);
    plain.erase(0, plain.find_first_not_of(" \t+"));
    // The full stop of a sentence is easily captured along.
    plain.erase(plain.find_last_not_of(" \t\r.") + 1);
    std::ranges::replace(plain, 'D', 'e');
    double number = 0;
    const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
    if (error != std::errc() || end != plain.data() + plain.size()) return std::nullopt;
    return number;
}

}  // namespace tutti::detail
