#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

// Users' names and values as source text that is the same in C and C++.

namespace tutti::detail {

std::string c_string(std::string_view text);
/// On one line, in ASCII.
std::string c_comment(std::string_view text);

/// Makes distinct identifiers that stay as close to the given names as the two languages allow.
class CNames {
public:
    explicit CNames(std::set<std::string> taken = {}) : taken_(std::move(taken)) {}
    std::string operator()(std::string_view name);

private:
    std::set<std::string> taken_;
};

/// In order of generality.
enum class CType : std::uint8_t { integer, long_integer, real, text };

/// The narrowest type that holds the value. Infinity and NaN have no literal, and count as text.
CType c_type_of(const Value& value);
std::string_view name_of(CType type);
std::string c_literal(const Value& value, CType type);

}  // namespace tutti::detail
