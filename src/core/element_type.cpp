#include "core/element_type.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace tutti::detail {
namespace {

struct TypeFacts {
    std::string_view name;
    std::size_t size;
};
constexpr std::array<TypeFacts, 17> type_facts{{{"int8", 1},
                                                {"int16", 2},
                                                {"int32", 4},
                                                {"int64", 8},
                                                {"uint8", 1},
                                                {"uint16", 2},
                                                {"uint32", 4},
                                                {"uint64", 8},
                                                {"float16", 2},
                                                {"bfloat16", 2},
                                                {"float32", 4},
                                                {"float64", 8},
                                                {"float8_e4m3", 1},
                                                {"float8_e5m2", 1},
                                                {"bool", 1},
                                                {"complex64", 8},
                                                {"complex128", 16}}};

template <class T>
T load_as(const void* array, std::size_t index) {
    T value;
    std::memcpy(&value, static_cast<const char*>(array) + index * sizeof(T), sizeof(T));
    return value;
}

template <class T>
void store_as(void* array, std::size_t index, T value) {
    std::memcpy(static_cast<char*>(array) + index * sizeof(T), &value, sizeof(T));
}

/// A float of 8 or 16 bits.
struct ShortFloat {
    int sign_bit;
    int fraction_bits;
    int overflow;  ///< The bits that a larger number becomes: infinity, or the largest finite one.
    bool has_infinity = true;  ///< Without, the top exponent holds numbers, and only all ones is NaN.

    int all_ones() const { return sign_bit - 1; }
    int top_exponent() const { return all_ones() >> fraction_bits; }
    int bias() const { return top_exponent() / 2; }

    double decode(std::uint16_t bits) const {
        const int exponent = (bits & all_ones()) >> fraction_bits;
        const int fraction = bits & ((1 << fraction_bits) - 1);
        double magnitude = std::ldexp(fraction + (exponent == 0 ? 0 : 1 << fraction_bits),
                                      std::max(exponent, 1) - bias() - fraction_bits);
        if (has_infinity && exponent == top_exponent()) magnitude = fraction == 0 ? HUGE_VAL : NAN;
        if ((bits & all_ones()) == all_ones()) magnitude = NAN;
        return (bits & sign_bit) != 0 ? -magnitude : magnitude;
    }

    std::uint16_t encode(double value) const {
        const int sign = std::signbit(value) ? sign_bit : 0;
        const int infinity = top_exponent() << fraction_bits;
        if (std::isnan(value)) return has_infinity ? infinity | (1 << (fraction_bits - 1)) : all_ones();
        if (std::isinf(value)) return sign | (has_infinity ? infinity : overflow);
        const int exponent = std::max(std::ilogb(value), 1 - bias());
        // The leading bit, and a carry from rounding, add into the exponent field.
        const auto scaled = std::lrint(std::ldexp(std::abs(value), fraction_bits - exponent));
        const long bits = (static_cast<long>(exponent + bias() - 1) << fraction_bits) + scaled;
        return sign | std::min<long>(bits, overflow);
    }
};
constexpr ShortFloat half_format{0x8000, 10, 0x7c00};
constexpr ShortFloat brain_format{0x8000, 7, 0x7f80};
constexpr ShortFloat e4m3_format{0x80, 3, 0x7e, false};
constexpr ShortFloat e5m2_format{0x80, 2, 0x7b};

}  // namespace

std::string_view name_of(ElementType type) { return type_facts.at(static_cast<std::size_t>(type)).name; }
std::size_t size_of(ElementType type) { return type_facts[static_cast<std::size_t>(type)].size; }
bool is_floating(ElementType type) {
    return type >= ElementType::float16 && type <= ElementType::float8_e5m2;
}
bool is_complex(ElementType type) { return part_of(type) != type; }

ElementType part_of(ElementType type) {
    if (type == ElementType::complex64) return ElementType::float32;
    return type == ElementType::complex128 ? ElementType::float64 : type;
}

std::optional<ElementType> parse_element_type(std::string_view name) {
    if (name == "float8_e4m3fn") return ElementType::float8_e4m3;  // As PyTorch and JAX call it.
    const auto* found = std::ranges::find(type_facts, name, &TypeFacts::name);
    if (found == type_facts.end()) return std::nullopt;
    return static_cast<ElementType>(found - type_facts.begin());
}

std::vector<std::string> element_type_names() {
    std::vector<std::string> names;
    names.reserve(type_facts.size());
    for (const TypeFacts& facts : type_facts) names.emplace_back(facts.name);
    return names;
}

std::int64_t load_integer(ElementType type, const void* array, std::size_t index) {
    switch (type) {
        case ElementType::int8:
            return load_as<std::int8_t>(array, index);
        case ElementType::int16:
            return load_as<std::int16_t>(array, index);
        case ElementType::int32:
            return load_as<std::int32_t>(array, index);
        case ElementType::uint8:
        case ElementType::boolean:
            return load_as<std::uint8_t>(array, index);
        case ElementType::uint16:
            return load_as<std::uint16_t>(array, index);
        case ElementType::uint32:
            return load_as<std::uint32_t>(array, index);
        default:
            return load_as<std::int64_t>(array, index);
    }
}

double load_number(ElementType type, const void* array, std::size_t index) {
    switch (type) {
        case ElementType::float32:
            return load_as<float>(array, index);
        case ElementType::float64:
            return load_as<double>(array, index);
        case ElementType::float16:
            return half_format.decode(load_as<std::uint16_t>(array, index));
        case ElementType::bfloat16:
            return brain_format.decode(load_as<std::uint16_t>(array, index));
        case ElementType::float8_e4m3:
            return e4m3_format.decode(load_as<std::uint8_t>(array, index));
        case ElementType::float8_e5m2:
            return e5m2_format.decode(load_as<std::uint8_t>(array, index));
        case ElementType::uint64:
            return static_cast<double>(load_as<std::uint64_t>(array, index));
        default:
            return static_cast<double>(load_integer(type, array, index));
    }
}

void store_integer(ElementType type, void* array, std::size_t index, std::int64_t value) {
    if (is_floating(type)) return store_number(type, array, index, static_cast<double>(value));
    if (type == ElementType::boolean) value = value != 0 ? 1 : 0;
    switch (size_of(type)) {
        case 1:
            return store_as(array, index, static_cast<std::uint8_t>(value));
        case 2:
            return store_as(array, index, static_cast<std::uint16_t>(value));
        case 4:
            return store_as(array, index, static_cast<std::uint32_t>(value));
        default:
            return store_as(array, index, value);
    }
}

void store_number(ElementType type, void* array, std::size_t index, double value) {
    switch (type) {
        case ElementType::float32:
            return store_as(array, index, static_cast<float>(value));
        case ElementType::float64:
            return store_as(array, index, value);
        case ElementType::float16:
            return store_as(array, index, half_format.encode(value));
        case ElementType::bfloat16:
            return store_as(array, index, brain_format.encode(value));
        case ElementType::float8_e4m3:
            return store_as(array, index, static_cast<std::uint8_t>(e4m3_format.encode(value)));
        case ElementType::float8_e5m2:
            return store_as(array, index, static_cast<std::uint8_t>(e5m2_format.encode(value)));
        case ElementType::boolean:
            return store_integer(type, array, index, value != 0 ? 1 : 0);
        default:
            break;
    }
    if (value >= 0x1p63 && value < 0x1p64) value -= 0x1p64;
    const bool fits = value >= -0x1p63 && value < 0x1p63;
    store_integer(type, array, index,
                  fits ? static_cast<std::int64_t>(value) : std::numeric_limits<std::int64_t>::min());
}

}  // namespace tutti::detail
