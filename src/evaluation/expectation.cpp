#include "evaluation/expectation.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backends/device.h"
#include "evaluation/contents.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

/// Whether the box's items are the array's first ones, with no gap.
bool is_leading(const Box& box, const Shape& shape) {
    for (std::size_t k = 0; k < shape.size(); ++k) {
        if (box.start[k] != 0 || (k > 0 && box.length[k] != shape[k])) return false;
    }
    return true;
}

std::pair<Box, Box> common_boxes(const ArrayForm& a, const Box& of_a, const ArrayForm& b, const Box& of_b) {
    if (!agree_by_axes(a, b)) return {of_a, of_b};
    const Box both = intersection(of_a, of_b);
    return {both, both};
}

bool is_compared(const Argument& argument, const Field& field) {
    const Contents& stated = argument.expect;
    const auto gives_it = [&](const Contents& part) { return part_given_by(part, field).has_value(); };
    if (stated.kind == Contents::Kind::fields ? std::ranges::none_of(stated.fields, gives_it)
                                              : !expressions_in(stated).empty() && !gives_it(stated))
        return false;
    return argument.compared_fields.empty() ||
           std::ranges::any_of(argument.compared_fields,
                               [&](const std::string& path) { return field.lies_in(path); });
}

}  // namespace

std::string converted(ElementType from, std::string_view numbers, ElementType to) {
    if (from == to) return std::string(numbers);
    const std::string old_poison = poison_of(from);
    const std::string new_poison = poison_of(to);
    const std::size_t count = numbers.size() / size_of(from);
    std::string result(count * size_of(to), '\0');
    for (std::size_t k = 0; k < count; ++k) {
        if (numbers.substr(k * size_of(from), size_of(from)) == old_poison &&
            (size_of(from) > 1 || is_floating(from))) {
            new_poison.copy(&result[k * size_of(to)], size_of(to));
        } else if (is_floating(from)) {
            store_number(to, result.data(), k, load_number(from, numbers.data(), k));
        } else {
            store_integer(to, result.data(), k, load_integer(from, numbers.data(), k));
        }
    }
    return result;
}

void require_room_for(const std::string& name, ElementType from, std::string_view numbers, ElementType to) {
    if (is_floating(from) || is_floating(to) || from == to) return;
    const std::string poison = poison_of(from);
    std::int64_t room = 0;
    for (std::size_t k = 0; k < numbers.size() / size_of(from); ++k) {
        const std::int64_t value = load_integer(from, numbers.data(), k);
        store_integer(to, &room, 0, value);
        if (load_integer(to, &room, 0) == value || numbers.substr(k * poison.size(), poison.size()) == poison)
            continue;
        throw DeviceError(Status::wrong_result, fmt::format("{}[{}] should be {}, which {} cannot hold", name,
                                                            k, value, name_of(to)));
    }
}

void copy_common_items(const ArrayForm& from, std::string_view source, const ArrayForm& to,
                       std::string& target) {
    const auto [source_box, target_box] = common_boxes(from, from.whole(), to, to.whole());
    for (const Field& field : to.type.fields) {
        const Field* other = from.type.find(field.path);
        if (other == nullptr) continue;
        const std::string numbers =
            gather(from.column(source, *other), from.shape, source_box, other->packed_size());
        scatter(to.column_in(target, field), to.shape, target_box, field.packed_size(),
                converted(other->type, numbers, field.type));
    }
}

std::string poisoned(const ArrayForm& form) {
    std::string packed(form.packed_bytes(), '\0');
    for (const Field& field : form.type.fields) fill_with_poison(form.column_in(packed, field), field.type);
    return packed;
}

std::string place_in_words(const std::string& name, const ArrayForm& form, const Box& box, const Field& field,
                           std::size_t index) {
    const bool is_numbers = !form.type.is_struct() && !field.is_complex;
    const bool is_flat = is_leading(box, form.shape);
    if (is_numbers && is_flat) return fmt::format("{}[{}]", name, index);
    std::size_t item = index / field.count;
    std::vector<std::string> axes(is_flat ? 1 : form.shape.size(), std::to_string(item));
    for (std::size_t k = axes.size(); !is_flat && k-- > 0; item /= box.length[k])
        axes[k] = std::to_string(box.start[k] + item % box.length[k]);
    std::string text =
        fmt::format("{}[{}]{}{}", name, join(axes, ", "), field.path.empty() ? "" : ".", field.path);
    const std::size_t parts = field.is_complex ? 2 : 1;
    if (field.count > parts) text += fmt::format("[{}]", index % field.count / parts);
    if (field.is_complex) text += index % 2 == 0 ? ".real" : ".imag";
    return text;
}

Expectation::Expectation(const Argument& argument, const Verification& verify, ArrayForm form,
                         std::string_view initial, FormedArray expected)
    : argument_(argument), form_(std::move(form)) {
    const ArrayForm& source = expected.form;
    Box source_box;
    std::tie(box_, source_box) = common_boxes(form_, form_.compared, source, source.compared);
    for (const Field& field : form_.type.fields) {
        const Field* other = source.type.find(field.path);
        if (other == nullptr || !is_compared(argument, field) || expected.packed.empty()) continue;
        ComparedField& compared =
            fields_.emplace_back(ComparedField{.field = field, .source_type = other->type});
        const bool is_all = source.type.fields.size() == 1 && source_box == source.whole();
        compared.expected = is_all ? std::exchange(expected.packed, {})
                                   : gather(source.column(expected.packed, *other), source.shape, source_box,
                                            other->packed_size());
        if (other->type != field.type) {
            require_room_for(argument.name, other->type, compared.expected, field.type);
            compared.unrounded = std::move(compared.expected);
            compared.expected = converted(other->type, compared.unrounded, field.type);
        }
        const std::size_t own_bytes = ArrayForm{.shape = box_.length}.items() * field.packed_size();
        compared.expected.resize(std::min(compared.expected.size(), own_bytes));
        if (compared.expected.empty()) {
            fields_.pop_back();
            continue;
        }
        compared.initial = compared_numbers(initial, field, compared.gathered_initial);
        compared.tolerance =
            tolerance_for(argument, verify, field.type, compared.expected, compared.initial, other->type);
        // A struct's tolerances are for its floats, and never for its counters and pointers.
        if (form_.type.is_struct() && !is_floating(field.type)) compared.tolerance = {};
    }
}

std::string_view Expectation::compared_numbers(std::string_view packed, const Field& field,
                                               std::string& room) const {
    const std::string_view column = form_.column(packed, field);
    if (column.empty() || is_leading(box_, form_.shape)) return column;
    return room = gather(column, form_.shape, box_, field.packed_size());
}

std::optional<std::string> Expectation::mismatch(std::string_view actual) const {
    std::string room;
    for (const ComparedField& compared : fields_) {
        const Field& field = compared.field;
        const auto found = find_mismatch(field.type, compared_numbers(actual, field, room), compared.expected,
                                         compared.tolerance, compared.initial);
        if (found) return place_in_words(argument_.name, form_, box_, field, found->first) + found->text;
    }
    return std::nullopt;
}

bool Expectation::resemble(std::string_view actual, std::string_view earlier) const {
    std::string room;
    std::string earlier_room;
    return std::ranges::none_of(fields_, [&](const ComparedField& compared) {
        const Field& field = compared.field;
        return find_mismatch(
                   field.type, compared_numbers(actual, field, room),
                   compared_numbers(earlier, field, earlier_room).substr(0, compared.expected.size()),
                   compared.tolerance)
            .has_value();
    });
}

void Expectation::add_error(std::string_view actual, ErrorNorm& norm) const {
    std::string room;
    for (const ComparedField& compared : fields_) {
        if (compared.field.is_pointer) continue;
        norm.add(compared.field.type, compared_numbers(actual, compared.field, room), compared.source_type,
                 compared.unrounded.empty() ? compared.expected : compared.unrounded);
    }
}

void Expectation::write_into(std::span<char> packed) const {
    for (const ComparedField& compared : fields_)
        scatter(form_.column_in(packed, compared.field), form_.shape, box_, compared.field.packed_size(),
                compared.expected);
}

}  // namespace tutti::detail
