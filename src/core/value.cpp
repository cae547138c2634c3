#include "core/value.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::detail {

std::size_t PointHash::operator()(const Point& point) const {
    return std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(point.data()), point.size() * sizeof(Point::value_type)});
}

std::string to_text(const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
    std::string text = fmt::format("{}", std::get<double>(value));
    if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
    return text;
}

std::string to_text(const NamedValues& values) {
    std::string text;
    for (const auto& [name, value] : values) {
        text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, to_text(value));
    }
    return text;
}

std::optional<double> to_number(const Value& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
    if (const auto* real = std::get_if<double>(&value)) return *real;
    if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1.0 : 0.0;
    return std::nullopt;
}

bool same_value(const Value& a, const Value& b) {
    if (a.index() == b.index()) return a == b;
    const auto number = to_number(a);
    return number && number == to_number(b);
}

const Value* find_value(const NamedValues& values, std::string_view name) {
    for (const auto& [known, value] : values) {
        if (known == name) return &value;
    }
    return nullptr;
}

void set_value(NamedValues& values, const std::string& name, Value value) {
    const auto found = std::ranges::find(values, name, &NamedValues::value_type::first);
    if (found == values.end()) {
        values.emplace_back(name, std::move(value));
    } else {
        found->second = std::move(value);
    }
}

NamedValues values_at(const std::vector<Parameter>& parameters, const Point& point) {
    NamedValues values;
    values.reserve(parameters.size());
    for (std::size_t k = 0; k < parameters.size(); ++k) {
        values.emplace_back(parameters[k].name, parameters[k].values.at(point.at(k)));
    }
    return values;
}

std::optional<Point> find_point(const std::vector<Parameter>& parameters, const NamedValues& values) {
    Point point;
    for (const Parameter& parameter : parameters) {
        const Value* wanted = find_value(values, parameter.name);
        if (wanted == nullptr) return std::nullopt;
        const auto found =
            std::ranges::find_if(parameter.values, [&](const Value& v) { return same_value(v, *wanted); });
        if (found == parameter.values.end()) return std::nullopt;
        point.push_back(static_cast<std::uint32_t>(found - parameter.values.begin()));
    }
    return point;
}

}  // namespace tutti::detail
