#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tutti/value.h"

namespace tutti::detail {

using NamedValues = std::vector<std::pair<std::string, Value>>;

struct Parameter {
    std::string name;
    std::vector<Value> values;

    bool operator==(const Parameter&) const = default;
    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, values);
    }
};

/// A configuration: for each parameter, a position in its list of values.
using Point = std::vector<std::uint32_t>;

struct PointHash {
    std::size_t operator()(const Point& point) const;
};

/// 32, 0.5, 2.0, true, text. Floats round-trip and never look like integers.
std::string to_text(const Value& value);
/// "a=1, b=2"
std::string to_text(const NamedValues& values);
/// Booleans count as 0 and 1; strings give nothing.
std::optional<double> to_number(const Value& value);
/// Python's ==, under which 1, 1.0 and true are the same.
bool same_value(const Value& a, const Value& b);

const Value* find_value(const NamedValues& values, std::string_view name);
/// Replaces the value of that name, or appends it.
void set_value(NamedValues& values, const std::string& name, Value value);

NamedValues values_at(const std::vector<Parameter>& parameters, const Point& point);
/// Nothing if a parameter is missing from `values` or does not list its value.
std::optional<Point> find_point(const std::vector<Parameter>& parameters, const NamedValues& values);

}  // namespace tutti::detail
