#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "evaluation/comparison.h"
#include "job/array_form.h"

namespace tutti::detail {

/// Packed contents with their own form, which may be that of another configuration.
struct FormedArray {
    ArrayForm form;
    std::string packed;
};

/// The numbers in the type of `to`, as far as both reach. What was never written stays so.
std::string converted(ElementType from, std::string_view numbers, ElementType to);

/// Throws a wrong_result if one of these right integers does not fit in `to`: it would wrap just as the
/// kernel's does.
void require_room_for(const std::string& name, ElementType from, std::string_view numbers, ElementType to);

/// Copies into `target` the items that both forms have.
void copy_common_items(const ArrayForm& from, std::string_view source, const ArrayForm& to,
                       std::string& target);

/// A packed array of which nothing is written yet.
std::string poisoned(const ArrayForm& form);

/// The numbers of one field that are compared, in a row.
struct ComparedField {
    Field field;
    std::string expected;
    std::string_view initial;  ///< Empty unless the launch updates them in place.
    Tolerance tolerance;

    std::string gathered_initial;
    ElementType source_type = ElementType::float32;
    std::string unrounded;  ///< The expected values in `source_type`, if that is not the field's.
};

/// What an output should hold: the stated part of the items that it shares with the expected array, field by
/// field.
class Expectation {
public:
    /// `initial` is packed, or empty for poison, and outlives this object.
    Expectation(const Argument& argument, const Verification& verify, ArrayForm form,
                std::string_view initial, FormedArray expected);
    Expectation(const Expectation&) = delete;
    Expectation& operator=(const Expectation&) = delete;

    const std::deque<ComparedField>& fields() const { return fields_; }
    /// All take the whole packed array.
    std::optional<std::string> mismatch(std::string_view actual) const;
    bool resemble(std::string_view actual, std::string_view earlier) const;
    void add_error(std::string_view actual, ErrorNorm& norm) const;
    /// Leaves what is not compared as it is.
    void write_into(std::span<char> packed) const;

private:
    /// A view into the array, or into `room`.
    std::string_view compared_numbers(std::string_view packed, const Field& field, std::string& room) const;

    const Argument& argument_;
    ArrayForm form_;
    Box box_;
    std::deque<ComparedField> fields_;
};

/// "y[7]", "y[2, 3]" or "p[4].at[1]", for the number with this index among those of the field in the box.
std::string place_in_words(const std::string& name, const ArrayForm& form, const Box& box, const Field& field,
                           std::size_t index);

}  // namespace tutti::detail
