#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "evaluation/tolerance.h"

namespace tutti::detail {

/// One element that no kernel computes: a NaN of its own, or 0xA5 bytes in an integer.
std::string poison_of(ElementType type);

struct NumberMismatch {
    std::size_t first = 0;
    std::string text;  ///< Follows the element's name: " is 1, expected 2; 1 of 8 elements differ".
};

/// Describes the first mismatch and counts all; nothing if there is none. Compares what both arrays have.
/// Without the `initial` contents, a small update does not narrow the tolerance.
std::optional<NumberMismatch> find_mismatch(ElementType type, std::string_view actual,
                                            std::string_view expected, const Tolerance& tolerance,
                                            std::string_view initial = {});

/// Whether an output shows any sign of work: an element that is neither poison nor NaN.
bool holds_a_result(ElementType type, std::string_view actual);

/// Adds up the error of several outputs, relative to their size in the 2-norm.
class ErrorNorm {
public:
    void add(ElementType type, std::string_view actual, ElementType expected_type, std::string_view expected);
    double value() const;

private:
    double error_ = 0;
    double size_ = 0;
};

}  // namespace tutti::detail
