#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace tutti::detail {

enum class ElementType : std::uint8_t {
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float16,
    bfloat16,
    float32,
    float64,
    float8_e4m3,
    float8_e5m2,
    boolean,
    complex64,  ///< These two are only ever loaded and stored as pairs of part_of(type).
    complex128
};

/// NumPy's name.
std::string_view name_of(ElementType type);
std::optional<ElementType> parse_element_type(std::string_view name);
std::vector<std::string> element_type_names();
std::size_t size_of(ElementType type);
bool is_floating(ElementType type);
bool is_complex(ElementType type);
/// The type of a complex number's two parts; any other type itself.
ElementType part_of(ElementType type);

/// Element `index` of an array. `load_integer` is for integer types, and gives uint64 as its bits.
double load_number(ElementType type, const void* array, std::size_t index);
std::int64_t load_integer(ElementType type, const void* array, std::size_t index);

/// Converts as NumPy's astype: floats round to nearest, or truncate to an integer; integers wrap.
/// 8-bit floats saturate, as CUDA's do.
void store_number(ElementType type, void* array, std::size_t index, double value);
void store_integer(ElementType type, void* array, std::size_t index, std::int64_t value);

}  // namespace tutti::detail
