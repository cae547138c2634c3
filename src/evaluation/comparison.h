#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "job/job.h"

namespace tutti::detail {

/// One element that no kernel computes: a NaN of its own, or 0xA5 bytes in an integer.
std::string poison_of(ElementType type);

/// An element passes if |actual - expected| <= absolute + relative * |expected|.
struct Tolerance {
    double relative = 0;
    double absolute = 0;
};

/// The argument's own tolerances, else the job's, else defaults for its type and the size of its values.
Tolerance tolerance_for(const Argument& argument, const Verification& verify, std::string_view expected);

/// Describes the first mismatch and counts all; nothing if there is none. Compares what both arrays have.
std::optional<std::string> find_mismatch(const Argument& argument, std::string_view actual,
                                         std::string_view expected, const Tolerance& tolerance);

/// Whether an output shows any sign of work: an element that is neither poison nor NaN.
bool holds_a_result(ElementType type, std::string_view actual);

/// Adds up the error of several outputs, relative to their size in the 2-norm.
class ErrorNorm {
public:
    void add(ElementType type, std::string_view actual, std::string_view expected);
    double value() const;

private:
    double error_ = 0;
    double size_ = 0;
};

}  // namespace tutti::detail
