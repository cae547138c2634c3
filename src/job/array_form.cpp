#include "job/array_form.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

#include "job/sections.h"

namespace tutti::detail {
namespace {

constexpr double most_array_bytes = 0x1p50;

std::size_t product_of(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

std::uint64_t slice_end(const Expression& end, std::uint64_t otherwise, std::uint64_t axis,
                        const Argument& argument, const Scope& scope) {
    if (end.empty()) return otherwise;
    const std::int64_t value = evaluate_integer(end, scope);
    const auto length = static_cast<std::int64_t>(axis);
    if (value < -length || value > length) {
        fail_at(end.origin, fmt::format("'compare' reaches {}, outside an axis of '{}' that has {}", value,
                                        argument.name, axis));
    }
    return value < 0 ? value + length : value;
}

bool has_parameter_in_several_axes(const Job& job, const Argument& argument) {
    std::vector<std::string> earlier;
    for (const Expression& axis : argument.shape) {
        for (const std::string& name : names_in(axis)) {
            if (lists_name(earlier, name) && std::ranges::count(job.parameters, name, &Parameter::name) > 0)
                return true;
            earlier.push_back(name);
        }
    }
    return false;
}

/// Calls `action(first item in the array, first item in the box, items)` for each run along the last axis.
template <class Action>
void for_each_row(const Shape& shape, const Box& box, Action action) {
    const std::size_t total = product_of(box.length);
    const std::size_t row = box.length.empty() ? 1 : box.length.back();
    for (std::size_t done = 0; done < total; done += row) {
        std::size_t first = 0;
        std::size_t stride = 1;
        std::size_t rest = done;
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            first += (box.start[axis] + rest % box.length[axis]) * stride;
            rest /= box.length[axis];
            stride *= shape[axis];
        }
        action(first, done, row);
    }
}

/// Calls `action(field, place in memory, place in the packed array, bytes)` for each run of numbers.
template <class Action>
void for_each_run(const ArrayForm& form, Action action) {
    const std::size_t items = form.items();
    for (const Field& field : form.type.fields) {
        const bool is_split = field.is_pointer || field.lanes != field.stored_lanes;
        const std::size_t runs = is_split ? field.count / field.lanes : 1;
        const std::size_t bytes = field.packed_size() / runs;
        const std::size_t stride = field.stored_size() / runs;
        std::size_t packed = items * field.packed_offset;
        for (std::size_t item = 0; item < items; ++item) {
            for (std::size_t run = 0; run < runs; ++run, packed += bytes)
                action(field, item * form.type.size + field.offset + run * stride, packed, bytes);
        }
    }
}

std::uint64_t address_of(std::uint64_t packed, const Placements& placements) {
    const std::size_t argument = PackedPointer::argument(packed);
    if (argument >= placements.size()) return packed;
    return placements[argument].address + PackedPointer::item(packed) * placements[argument].item_size;
}

/// An address that is no item of an array stays as it is.
std::uint64_t packed_pointer_to(std::uint64_t address, const Placements& placements) {
    for (std::size_t k = 0; k < placements.size(); ++k) {
        const auto& [start, item_size, items] = placements[k];
        const std::uint64_t distance = address - start;
        if (item_size > 0 && distance <= items * item_size && distance % item_size == 0)
            return PackedPointer::to(k) + distance / item_size;
    }
    return address;
}

template <class Translate>
void translate_pointer(char* place, const Placements& placements, Translate translate) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, place, sizeof bits);
    bits = translate(bits, placements);
    std::memcpy(place, &bits, sizeof bits);
}

}  // namespace

std::size_t ArrayForm::items() const { return product_of(shape); }

std::string_view ArrayForm::column(std::string_view packed, const Field& field) const {
    return packed.empty() ? packed
                          : packed.substr(items() * field.packed_offset, items() * field.packed_size());
}

std::span<char> ArrayForm::column_in(std::span<char> packed, const Field& field) const {
    return packed.subspan(items() * field.packed_offset, items() * field.packed_size());
}

Shape shape_of(const Argument& argument, const Scope& scope) {
    const std::int64_t least = argument.memory == Memory::texture ? 1 : 0;
    Shape shape;
    for (const Expression& axis : argument.shape) {
        const std::int64_t length = evaluate_integer(axis, scope);
        if (length < least)
            fail_at(axis.origin,
                    fmt::format("a size must be at least {}, but '{}' is {}", least, axis.text, length));
        shape.push_back(length);
    }
    return shape;
}

ArrayForm form_of(const Job& job, const Argument& argument, const Scope& scope,
                  std::optional<Language> language) {
    ArrayForm form{item_type(argument, scope, language), shape_of(argument, scope)};
    auto bytes = static_cast<double>(form.type.size);
    for (const std::uint64_t axis : form.shape) bytes *= static_cast<double>(axis);
    if (bytes > most_array_bytes) {
        fail_at(argument.origin,
                fmt::format("'{}' does not fit in any memory: it has {:.3g} bytes", argument.name, bytes));
    }
    form.compared = form.whole();
    for (std::size_t k = 0; k < argument.compared.size(); ++k) {
        const std::uint64_t axis = form.shape[k];
        const std::uint64_t start = slice_end(argument.compared[k].start, 0, axis, argument, scope);
        const std::uint64_t stop = slice_end(argument.compared[k].stop, axis, axis, argument, scope);
        form.compared.start[k] = start;
        form.compared.length[k] = std::max(start, stop) - start;
    }
    form.may_reshape =
        form.shape.size() > 1 && argument.compared.empty() && has_parameter_in_several_axes(job, argument);
    return form;
}

bool agree_by_axes(const ArrayForm& a, const ArrayForm& b) {
    if (!std::ranges::equal(a.type.fields, b.type.fields, {}, &Field::count, &Field::count)) return false;
    const bool grows = !std::ranges::equal(a.shape, b.shape, std::greater_equal<>());
    const bool shrinks = !std::ranges::equal(a.shape, b.shape, std::less_equal<>());
    return !(a.may_reshape && grows && shrinks);
}

Box intersection(const Box& a, const Box& b) {
    Box both = a;
    for (std::size_t k = 0; k < a.start.size(); ++k) {
        both.start[k] = std::max(a.start[k], b.start[k]);
        const std::uint64_t stop = std::min(a.start[k] + a.length[k], b.start[k] + b.length[k]);
        both.length[k] = std::max(stop, both.start[k]) - both.start[k];
    }
    return both;
}

std::string gather(std::string_view array, const Shape& shape, const Box& box, std::size_t width) {
    std::string items;
    items.reserve(product_of(box.length) * width);
    for_each_row(shape, box, [&](std::size_t first, std::size_t, std::size_t count) {
        items += array.substr(first * width, count * width);
    });
    return items;
}

void scatter(std::span<char> array, const Shape& shape, const Box& box, std::size_t width,
             std::string_view items) {
    for_each_row(shape, box, [&](std::size_t first, std::size_t done, std::size_t count) {
        if (done * width < items.size()) items.copy(&array[first * width], count * width, done * width);
    });
}

void unpack(const ArrayForm& form, std::string_view packed, const Placements& placements,
            std::span<char> memory) {
    if (form.type.is_packed()) {
        packed.copy(memory.data(), memory.size());
        return;
    }
    for_each_run(form, [&](const Field& field, std::size_t stored, std::size_t from, std::size_t bytes) {
        std::memcpy(&memory[stored], &packed[from], bytes);
        if (field.is_pointer) translate_pointer(&memory[stored], placements, address_of);
    });
}

std::string pack(const ArrayForm& form, std::string_view memory, const Placements& placements) {
    if (form.type.is_packed()) return std::string(memory);
    std::string packed(form.packed_bytes(), '\0');
    for_each_run(form, [&](const Field& field, std::size_t stored, std::size_t to, std::size_t bytes) {
        std::memcpy(&packed[to], &memory[stored], bytes);
        if (field.is_pointer) translate_pointer(&packed[to], placements, packed_pointer_to);
    });
    return packed;
}

}  // namespace tutti::detail
