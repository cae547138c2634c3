#include "evaluation/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

template <class Bits>
std::string bytes_of_bits(Bits bits) {
    return {reinterpret_cast<const char*>(&bits), sizeof bits};
}

std::string element_text(ElementType type, std::string_view element) {
    if (type == ElementType::uint64)
        return std::to_string(static_cast<std::uint64_t>(load_integer(type, element.data(), 0)));
    if (!is_floating(type)) return std::to_string(load_integer(type, element.data(), 0));
    return fmt::format("{:.{}g}", load_number(type, element.data(), 0),
                       type == ElementType::float64 ? 17 : 9);
}

/// For two elements that differ in their bits.
bool close_enough(ElementType type, std::string_view actual, std::string_view expected, double before,
                  const Tolerance& tolerance, std::string_view poison) {
    if (!is_floating(type) && tolerance.is_exact()) return false;
    const double got = load_number(type, actual.data(), 0);
    const double wanted = load_number(type, expected.data(), 0);
    if (std::isnan(got) && std::isnan(wanted)) return actual != poison && expected != poison;
    if (!std::isfinite(got) || !std::isfinite(wanted)) return false;
    return std::abs(got - wanted) <= tolerance.bound(wanted, before);
}

}  // namespace

std::string poison_of(ElementType type) {
    switch (type) {
        case ElementType::float64:
            return bytes_of_bits<std::uint64_t>(0x7ffdeadbeefdead5);
        case ElementType::float32:
            return bytes_of_bits<std::uint32_t>(0x7fdeadbe);
        case ElementType::float16:
            return bytes_of_bits<std::uint16_t>(0x7ead);
        case ElementType::bfloat16:
            return bytes_of_bits<std::uint16_t>(0x7fde);
        case ElementType::float8_e4m3:
            return "\xff";
        case ElementType::float8_e5m2:
            return "\xfd";
        default:
            return std::string(size_of(type), '\xa5');
    }
}

std::optional<NumberMismatch> find_mismatch(ElementType type, std::string_view actual,
                                            std::string_view expected, const Tolerance& tolerance,
                                            std::string_view initial) {
    const std::size_t width = size_of(type);
    const std::size_t common = std::min(actual.size(), expected.size());
    const std::string poison = poison_of(type);
    std::size_t first = 0;
    std::size_t count = 0;
    constexpr std::size_t block = 4096;
    for (std::size_t start = 0; start < common; start += block) {
        const std::size_t length = std::min(block, common - start);
        if (actual.substr(start, length) == expected.substr(start, length)) continue;
        for (std::size_t at = start; at < start + length; at += width) {
            const std::string_view got(&actual[at], width);
            const std::string_view wanted(&expected[at], width);
            if (got == wanted) continue;
            const double before = at < initial.size() ? load_number(type, &initial[at], 0) : HUGE_VAL;
            if (close_enough(type, got, wanted, before, tolerance, poison)) continue;
            if (count++ == 0) first = at;
        }
    }
    if (count == 0) return std::nullopt;
    const auto first_of = [&](std::string_view array) {
        const std::string_view element = array.substr(first, width);
        return element_text(type, element) + (element == poison ? " (not written)" : "");
    };
    const char* doubt = expected.substr(first, width) == poison
                            ? "; if it should be written, the baseline or reference is wrong"
                            : "";
    return NumberMismatch{first / width,
                          fmt::format(" is {}, expected {}; {} of {} elements differ{}", first_of(actual),
                                      first_of(expected), count, common / width, doubt)};
}

bool holds_a_result(ElementType type, std::string_view actual) {
    const std::string poison = poison_of(type);
    for (std::size_t at = 0; at < actual.size(); at += poison.size()) {
        if (actual.substr(at, poison.size()) != poison && !std::isnan(load_number(type, &actual[at], 0)))
            return true;
    }
    return false;
}

void ErrorNorm::add(ElementType type, std::string_view actual, ElementType expected_type,
                    std::string_view expected) {
    const std::size_t count =
        std::min(actual.size() / size_of(type), expected.size() / size_of(expected_type));
    for (std::size_t i = 0; i < count; ++i) {
        const double wanted = load_number(expected_type, expected.data(), i);
        const double difference = load_number(type, actual.data(), i) - wanted;
        if (!std::isfinite(difference)) continue;
        error_ += difference * difference;
        size_ += wanted * wanted;
    }
}

double ErrorNorm::value() const { return std::sqrt(size_ > 0 ? error_ / size_ : error_); }

}  // namespace tutti::detail
