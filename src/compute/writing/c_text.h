#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/element_type.h"

namespace tutti::detail::compute {

/// Gives out names that clash with nothing in CUDA C++, OpenCL C or the prelude.
class CNames {
public:
    std::string global(const std::string& wanted);
    std::string local(const std::string& wanted);
    void leave_kernel() { locals_.clear(); }

private:
    std::string unused(const std::string& wanted) const;

    std::set<std::string> globals_;
    std::set<std::string> locals_;
};

/// The indented statements of a function.
class CLines {
public:
    void add(std::string text) { lines_.push_back({depth_, std::move(text)}); }
    /// Joins a declaration of the same variable on the line before.
    void assign(const std::string& place, const std::string& value);
    /// A constant int, which is left out if nothing uses it.
    void define(const std::string& name, const std::string& value);
    void open(const std::string& head);
    void open_unrolled(const std::string& variable, std::int64_t stop, std::int64_t step = 1);
    void open_else();
    void close(std::size_t levels = 1);
    /// A blank line and a comment.
    void remark(const std::string& text);
    std::string text() const;

    /// Whether the loops that are opened now have barriers in them.
    bool has_barriers = false;

private:
    struct Line {
        std::size_t depth;
        std::string text;
        std::string defines;
    };
    std::vector<Line> lines_;
    std::size_t depth_ = 1;
};

/// As it is in memory: 16-bit floats are their bits.
std::string c_type_of(ElementType type);
std::string unroll_pragma(bool has_barriers);
std::string c_comment(std::string text);
/// Replaces each $NAME.
std::string filled_in(std::string text, const std::map<std::string, std::string>& values);

// In these, an empty text stands for 0 or for true.
std::string c_sum(const std::string& a, const std::string& b);
std::string c_times(const std::string& a, std::int64_t factor);
std::string c_and(const std::string& a, const std::string& b);
/// One digit of a `number` that is below `limit`: (number / unit) % base.
std::string c_digit(const std::string& number, std::int64_t unit, std::int64_t base, std::int64_t limit);
std::string or_zero(const std::string& text);

}  // namespace tutti::detail::compute
