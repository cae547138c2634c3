#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "job/item_type.h"

namespace tutti::detail {

using Shape = std::vector<std::uint64_t>;

/// A block of an array's items.
struct Box {
    Shape start;
    Shape length;

    bool operator==(const Box&) const = default;
};

/// An argument's type and shape in one configuration. A scalar has no axes, and one item.
struct ArrayForm {
    ItemType type;
    Shape shape;
    Box compared;
    /// One parameter is in several axes, so another value of it may cut the same items into other rows.
    bool may_reshape = false;

    std::size_t items() const;
    std::size_t bytes() const { return items() * type.size; }
    std::size_t packed_bytes() const { return items() * type.packed_size(); }
    Box whole() const { return {Shape(shape.size()), shape}; }
    /// One field of a packed array; empty if that is.
    std::string_view column(std::string_view packed, const Field& field) const;
    std::span<char> column_in(std::span<char> packed, const Field& field) const;
};

Shape shape_of(const Argument& argument, const Scope& scope);
/// Throws InputError, also for an array that fits in no memory.
ArrayForm form_of(const Job& job, const Argument& argument, const Scope& scope,
                  std::optional<Language> language = {});

/// Whether an item of one is the item with the same index on each axis of the other. If not, their numbers
/// correspond in memory order.
bool agree_by_axes(const ArrayForm& a, const ArrayForm& b);
Box intersection(const Box& a, const Box& b);

/// The box's items, of `width` bytes each, in a row.
std::string gather(std::string_view array, const Shape& shape, const Box& box, std::size_t width);
/// The reverse. `items` may end early.
void scatter(std::span<char> array, const Shape& shape, const Box& box, std::size_t width,
             std::string_view items);

/// What a packed array holds for a pointer; 0 is null. Adding to it moves it by whole items.
struct PackedPointer {
    static constexpr int item_bits = 48;

    static std::uint64_t to(std::size_t argument) { return std::uint64_t{argument + 1} << item_bits; }
    /// Past any argument for a null pointer.
    static std::size_t argument(std::uint64_t bits) { return (bits >> item_bits) - 1; }
    static std::uint64_t item(std::uint64_t bits) { return bits & ((std::uint64_t{1} << item_bits) - 1); }
};

/// Where an array that is pointed at lies on a device.
struct Placement {
    std::uint64_t address = 0;
    std::size_t item_size = 0;  ///< 0 for an argument that is not pointed at.
    std::size_t items = 0;
};
/// One for each argument.
using Placements = std::vector<Placement>;

/// Writes a packed array into a device's memory, and leaves the padding as it is.
void unpack(const ArrayForm& form, std::string_view packed, const Placements& placements,
            std::span<char> memory);
std::string pack(const ArrayForm& form, std::string_view memory, const Placements& placements);

}  // namespace tutti::detail
