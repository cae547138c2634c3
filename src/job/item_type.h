#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/job.h"

// What one item of an argument is in a given configuration, and where a language puts its numbers.
//
// Outside a device's memory, arrays are *packed*: all items' first field, then all their second, with no
// padding. For a plain type that is the usual array. A packed pointer is a PackedPointer, so packed contents
// mean the same on every device.

namespace tutti::detail {

/// Numbers of one type that lie together in an item.
struct Field {
    std::string path;  ///< "gain", "at.x" or "corners[2].x". Empty unless the item is a struct.
    ElementType type = ElementType::float32;  ///< Never complex; uint64 for a pointer.
    std::size_t count = 1;                    ///< Of numbers in one item.
    std::size_t lanes = 1;                    ///< 2 for a complex number.
    std::size_t stored_lanes = 1;             ///< 4 where a vector of 3 is padded.
    std::size_t offset = 0;
    std::size_t packed_offset = 0;  ///< The bytes of an item's fields before this one.
    bool is_complex = false;
    bool is_pointer = false;

    std::size_t packed_size() const { return count * size_of(type); }
    std::size_t stored_size() const { return packed_size() / lanes * stored_lanes; }
    /// Whether the path names this field, or a struct that it lies in. An empty one names all, and
    /// "corners.x" names that of every corner.
    bool lies_in(std::string_view outer) const;
};

struct ItemType {
    std::string name;  ///< "float32x4", "Setup", "int32*".
    std::vector<Field> fields;
    std::size_t size = 0;
    std::size_t alignment = 1;

    bool is_struct() const { return !fields.front().path.empty(); }
    bool has_pointers() const;
    std::size_t packed_size() const { return fields.back().packed_offset + fields.back().packed_size(); }
    /// Whether an array of it is the same in memory as packed.
    bool is_packed() const { return fields.size() == 1 && size == packed_size() && !has_pointers(); }
    /// Null if there is none.
    const Field* find(std::string_view path) const;
    /// Equal for two types whose packed arrays mean the same.
    std::string signature() const;
};

/// A number type with its lanes, as in "float32x4". Nothing for any other name.
std::optional<std::pair<ElementType, std::uint32_t>> parse_plain_type(std::string_view name);

/// Laid out as the language does, and by default as host code does. Throws InputError.
ItemType item_type(const Argument& argument, const Scope& scope, std::optional<Language> language = {});

/// The constants, parameters and device attributes that its type follows.
std::vector<std::string> names_in_type(const Argument& argument);

/// The first problem and configuration on a generic device: the baseline, if the job states one.
Scope first_scope(const Job& job);

/// That scope with each combination of values of the constants and parameters among `names`. Only the first
/// 4096 if there are more.
struct ScopeSample {
    std::vector<NamedValues> changes;
    bool is_complete = true;
};
ScopeSample sample_scopes(const Job& job, const std::vector<std::string>& names);

/// Its type in the first configuration in which it has one.
ItemType first_item_type(const Job& job, const Argument& argument);

/// Host code that checks a kernel is built once, so it takes the types of the baseline.
Scope with_first_types(const Job& job, Scope scope);

/// Which of each item's numbers in a field some contents give.
struct FieldPart {
    std::size_t first = 0;
    std::size_t step = 1;
    std::size_t count = 1;
};
/// Nothing if these contents, which are one of Contents::fields or stand alone, give none of them.
std::optional<FieldPart> part_given_by(const Contents& contents, const Field& field);

}  // namespace tutti::detail
