#include "store/extra_column.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail::h5 {
namespace {

/// The other codes are 1 plus the position of the type among Value's.
constexpr std::uint8_t no_extra = 0;
constexpr std::int64_t largest_exact_integer = std::int64_t{1} << 53;

bool fits_a_double(const Value* value) {
    if (const auto* integer = std::get_if<std::int64_t>(value)) {
        return -largest_exact_integer <= *integer && *integer <= largest_exact_integer;
    }
    return std::get_if<std::string>(value) == nullptr;
}

Value extra_from(std::size_t type, double number) {
    if (type == 0 && std::abs(number) <= largest_exact_integer) return static_cast<std::int64_t>(number);
    if (type == 2) return number != 0;
    return number;
}

}  // namespace

void extra_column(const Writer& table, const Writer& own, const ExtraColumn& column,
                  const std::vector<Trial>& trials) {
    constexpr bool repetitive = true;  // Often few rows have it.
    const std::size_t rows = trials.size();
    std::vector<const Value*> values(rows);
    for (std::size_t k = 0; k < rows; ++k) values[k] = find_value(trials[k].measurement.extras, column.name);

    const auto type_at = [&](std::size_t k) { return values[k] ? values[k]->index() + 1 : no_extra; };
    own.numbers<std::uint8_t>("type", rows, type_at, repetitive);
    if (std::ranges::all_of(values, fits_a_double)) {
        const auto number_at = [&](std::size_t k) {
            return values[k] ? to_number(*values[k]).value_or(0) : not_measured;
        };
        table.numbers<double>(column.dataset, rows, number_at, repetitive);
    } else {
        const auto text_at = [&](std::size_t k) { return values[k] ? to_text(*values[k]) : ""; };
        table.group().write_texts(column.dataset, rows, text_at, repetitive);
    }
}

void extra_column(const Reader& table, const Reader& own, const ExtraColumn& column,
                  std::vector<Trial>& trials) {
    const std::size_t rows = trials.size();
    std::vector<std::uint8_t> types(rows);
    own.column("type", types);
    const auto add = [&](std::size_t k, Value value) {
        trials[k].measurement.extras.emplace_back(column.name, std::move(value));
    };
    if (table.group().holds_text(column.dataset)) {
        table.group().read_texts(column.dataset, rows, [&](std::size_t k, const std::string& text) {
            if (types[k] != no_extra) add(k, value_from(types[k] - 1, text));
        });
    } else {
        table.numbers<double>(column.dataset, rows, [&](std::size_t k, double number) {
            if (types[k] != no_extra) add(k, extra_from(types[k] - 1, number));
        });
    }
}

}  // namespace tutti::detail::h5
