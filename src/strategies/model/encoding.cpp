#include "strategies/model/encoding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace tutti::detail {
namespace {

double number_or_nan(const Value& value) { return to_number(value).value_or(NAN); }

template <class Test>
bool all_numbers(const Parameter& parameter, Test test) {
    return std::ranges::all_of(parameter.values,
                               [&](const Value& value) { return test(number_or_nan(value)); });
}

bool is_count(double number) { return number >= 0 && number < 1e18 && number == std::floor(number); }

std::uint64_t as_count(double number) { return is_count(number) ? static_cast<std::uint64_t>(number) : 1; }

/// "block_size_" for block_size_x, and "" for a name that ends in no axis.
std::string without_axis(const std::string& name) {
    const bool has_axis =
        name.size() > 1 && std::string_view("xyzXYZ").find(name.back()) != std::string::npos;
    return has_axis ? name.substr(0, name.size() - 1) : "";
}

}  // namespace

Encoding::Encoding(const std::vector<Parameter>& parameters, Style style) : parameters_(parameters) {
    for (std::size_t parameter = 0; parameter < parameters.size(); ++parameter) {
        if (style == Style::hardware) {
            add_parameter(parameter);
        } else {
            add_if_it_varies(Kind::position, parameter);
        }
    }
    if (style == Style::hardware) add_products();
}

void Encoding::add_parameter(std::size_t parameter) {
    const Parameter& listed = parameters_[parameter];
    if (listed.values.size() < 2) return;
    columns_.push_back({Kind::identity, {parameter}});
    if (listed.values.size() == 2 || !all_numbers(listed, [](double x) { return std::isfinite(x); })) return;

    const bool counts = all_numbers(listed, is_count);
    const bool positive = all_numbers(listed, [](double x) { return x > 0; });
    add_if_it_varies(counts || positive ? Kind::logarithm : Kind::linear, parameter);
    if (!counts || all_numbers(listed, [](double x) { return std::popcount(as_count(x)) <= 1; })) return;
    add_if_it_varies(Kind::power_of_two, parameter);
    // Among small counts, such as a tile's, three and six do as well as any.
    const bool is_small = all_numbers(listed, [](double x) { return x < 32; });
    if (columns_.back().kind == Kind::power_of_two && !is_small) columns_.back().merit = 0.8F;
    add_if_it_varies(Kind::alignment, parameter);
    add_if_it_varies(Kind::whole_warps, parameter);
}

/// Threads per block and work per thread are products of parameters named alike but for their axis.
void Encoding::add_products() {
    std::map<std::string, std::vector<std::size_t>> families;
    for (std::size_t parameter = 0; parameter < parameters_.size(); ++parameter) {
        const Parameter& listed = parameters_[parameter];
        const std::string family = without_axis(listed.name);
        if (family.empty() || listed.values.size() < 2) continue;
        if (all_numbers(listed, [](double x) { return is_count(x) && x > 0; }))
            families[family].push_back(parameter);
    }
    for (const auto& [family, factors] : families) {
        if (factors.size() < 2) continue;
        Column size{Kind::logarithm, factors, 0, 0};
        for (const std::size_t factor : factors) {
            const auto [least, most] = std::ranges::minmax(parameters_[factor].values, {}, number_or_nan);
            size.low += std::log2(number_or_nan(least));
            size.span += std::log2(number_or_nan(most) / number_or_nan(least));
        }
        size.counts_threads = family.starts_with("block_size");
        if (size.span > 0) columns_.push_back(size);
    }
}

void Encoding::add_if_it_varies(Kind kind, std::size_t parameter) {
    const std::vector<Value>& values = parameters_[parameter].values;
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (std::size_t place = 0; place < values.size(); ++place) {
        const double described = describe(kind, {number_or_nan(values[place]), static_cast<double>(place)});
        low = std::min(low, described);
        high = std::max(high, described);
    }
    if (high > low) columns_.push_back({kind, {parameter}, low, high - low});
}

double Encoding::describe(Kind kind, const Reading& reading) {
    if (kind == Kind::identity) return reading.place;
    if (kind == Kind::position) return reading.place < 0 ? NAN : reading.place;
    if (kind == Kind::linear || std::isnan(reading.number)) return reading.number;
    if (kind == Kind::logarithm) return reading.number > 0 ? std::log2(reading.number) : -1;
    const std::uint64_t count = as_count(reading.number);
    if (kind == Kind::power_of_two) return std::popcount(count) <= 1 ? 1 : 0;
    if (kind == Kind::alignment) return std::min(std::countr_zero(count), 6);
    return count % 32 == 0 ? 1 : 0;
}

Features Encoding::encode(const Point& point) const {
    std::vector<Reading> readings(point.size());
    for (std::size_t i = 0; i < point.size(); ++i) {
        readings[i] = {number_or_nan(parameters_[i].values[point[i]]), static_cast<double>(point[i])};
    }
    return encode(readings);
}

Features Encoding::encode(const NamedValues& values) const {
    std::vector<Reading> readings(parameters_.size(), {NAN, -1});
    for (std::size_t i = 0; i < readings.size(); ++i) {
        const Value* value = find_value(values, parameters_[i].name);
        if (value == nullptr) continue;
        const std::vector<Value>& listed = parameters_[i].values;
        const auto found =
            std::ranges::find_if(listed, [&](const Value& other) { return same_value(*value, other); });
        readings[i] = {number_or_nan(*value),
                       found == listed.end() ? -1.0 : static_cast<double>(found - listed.begin())};
    }
    return encode(readings);
}

Features Encoding::encode(const std::vector<Reading>& readings) const {
    Features features;
    features.reserve(columns_.size());
    for (const Column& column : columns_) {
        Reading product{1, readings[column.factors.front()].place};
        for (const std::size_t factor : column.factors) product.number *= readings[factor].number;
        const double scaled = (describe(column.kind, product) - column.low) / column.span;
        features.push_back(std::isfinite(scaled) ? static_cast<float>(std::clamp(scaled, -1e7, 1e7)) : 0.5F);
    }
    return features;
}

float Encoding::hunch(const Features& features) const {
    double target = 0;
    for (std::size_t k = 0; k < columns_.size(); ++k) {
        const Column& column = columns_[k];
        target -= column.merit * (features[k] - 0.5);
        if (!column.counts_threads) continue;
        // Each doubling beyond about 90 to 360 threads counts against it.
        const double doublings = std::abs(column.low + column.span * features[k] - 7.5);
        target += 0.12 * std::max(doublings - 1, 0.0);
    }
    return static_cast<float>(target);
}

std::vector<float> Encoding::expected_weights() const {
    std::vector<float> weights;
    weights.reserve(columns_.size());
    for (const Column& column : columns_) {
        if (column.kind == Kind::identity) {
            // With two values it is the parameter's only feature.
            weights.push_back(parameters_[column.factors.front()].values.size() == 2 ? 0.15F : 0.05F);
        } else {
            const bool is_magnitude = column.kind == Kind::position || column.kind == Kind::linear ||
                                      column.kind == Kind::logarithm;
            weights.push_back(is_magnitude ? 0.8F : 0.1F);
        }
    }
    return weights;
}

}  // namespace tutti::detail
