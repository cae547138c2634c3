#include "expr/datum.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tutti::detail::expr {
namespace {

Datum from_sequence(Kind kind, Sequence sequence) {
    return {.kind = kind, .sequence = std::make_shared<const Sequence>(std::move(sequence))};
}

/// Exact, where converting the integer to a float would round it.
std::partial_ordering order_of_mixed(Wide integer, double real) {
    if (!(std::abs(real) < 0x1p127)) return 0.0 <=> real;
    const auto whole = static_cast<Wide>(real);
    if (integer != whole) return integer <=> whole;
    return std::trunc(real) <=> real;
}

std::partial_ordering order_of_numbers(const Datum& a, const Datum& b) {
    if (a.is_integer() && b.is_integer()) return a.integer <=> b.integer;
    if (a.is_integer()) return order_of_mixed(a.integer, b.real);
    if (b.is_integer()) return order_of_mixed(-b.integer, -a.real);
    return a.real <=> b.real;
}

/// The length of the start that two sequences share.
std::size_t common_length(const Datum& a, const Datum& b, Budget& budget) {
    const std::size_t shorter = std::min(length_of(a), length_of(b));
    budget.spend(shorter);
    std::size_t k = 0;
    while (k < shorter && are_equal(item_at(a, k), item_at(b, k), budget)) ++k;
    return k;
}

Datum array_item(const ArrayView& array, std::size_t position) {
    if (is_floating(array.type)) return from_real(load_number(array.type, array.data, position));
    const std::int64_t bits = load_integer(array.type, array.data, position);
    if (array.type == ElementType::uint64) return from_integer(static_cast<std::uint64_t>(bits));
    return from_integer(bits);
}

}  // namespace

void Budget::spend(Wide count) {
    if (count > operations) throw Fault("it takes more operations than the limit allows");
    operations -= static_cast<std::uint64_t>(count);
}

void Budget::store(Wide added, Wide length) {
    if (length > max_list_length) {
        throw Fault(fmt::format("a list or string is longer than the limit of {}", max_list_length));
    }
    if (added > items) {
        throw Fault(fmt::format("its lists hold more than the limit of {} items", max_stored_items));
    }
    items -= static_cast<std::uint64_t>(added);
    spend(added);
}

Datum from_text(std::string text) {
    const std::size_t size = text.size();
    return from_sequence(Kind::string, {.size = size, .text = std::move(text)});
}

Datum from_items(Kind kind, std::vector<Datum> items) {
    const std::size_t size = items.size();
    return from_sequence(kind, {.size = size, .items = std::move(items)});
}

Wide range_length(Wide start, Wide stop, Wide step) {
    return std::max<Wide>(0, (stop - start + step - (step > 0 ? 1 : -1)) / step);
}

Datum from_range(Wide start, Wide stop, Wide step) {
    if (step == 0) throw Fault("the step of a range cannot be zero");
    if (!fits_int64(start) || !fits_int64(stop) || !fits_int64(step)) {
        throw Fault("a bound of a range is past the limit of 64 bits");
    }
    const Wide size = range_length(start, stop, step);
    if (size > max_range_length) {
        throw Fault(fmt::format("a range is longer than the limit of {}", max_range_length));
    }
    return from_sequence(Kind::range, {.size = static_cast<std::size_t>(size), .start = start, .step = step});
}

Datum from_array(const ArrayView& array) {
    return from_sequence(Kind::array, {.size = array.size, .array = array});
}

Datum from_value(const Value& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return from_integer(*integer);
    if (const auto* real = std::get_if<double>(&value)) return from_real(*real);
    if (const auto* flag = std::get_if<bool>(&value)) return from_truth(*flag);
    return from_text(std::get<std::string>(value));
}

Value to_value(const Datum& datum) {
    if (datum.kind == Kind::boolean) return datum.integer != 0;
    if (datum.kind == Kind::real) return datum.real;
    if (datum.kind == Kind::string) return datum.sequence->text;
    if (datum.kind != Kind::integer) {
        throw Fault(fmt::format("expected a single value, not {}", describe(datum.kind)));
    }
    if (!fits_int64(datum.integer)) throw Fault("the result is past the limit of a signed 64-bit integer");
    return static_cast<std::int64_t>(datum.integer);
}

Wide to_integer(const Datum& datum) {
    if (!datum.is_integer()) throw Fault(fmt::format("expected an integer, not {}", describe(datum.kind)));
    return datum.integer;
}

double to_real(const Datum& datum) {
    if (!datum.is_number()) throw Fault(fmt::format("expected a number, not {}", describe(datum.kind)));
    return datum.is_integer() ? static_cast<double>(datum.integer) : datum.real;
}

std::size_t length_of(const Datum& datum) {
    if (datum.is_number()) throw Fault(fmt::format("expected a list, not {}", describe(datum.kind)));
    return datum.sequence->size;
}

bool is_true(const Datum& datum) {
    if (datum.is_integer()) return datum.integer != 0;
    return datum.is_number() ? datum.real != 0 : datum.sequence->size != 0;
}

const char* describe(Kind kind) {
    constexpr std::array names{"a boolean", "an integer", "a float", "a string",
                               "a list",    "a tuple",    "a range", "an array"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string python_text(const Datum& datum) {
    if (datum.kind == Kind::boolean) return datum.integer != 0 ? "True" : "False";
    if (datum.kind == Kind::integer) return fmt::format("{}", datum.integer);
    if (datum.kind == Kind::real && std::isnan(datum.real)) return "nan";
    return to_text(to_value(datum));
}

Datum item_at(const Datum& sequence, std::size_t position) {
    const Sequence& content = *sequence.sequence;
    if (sequence.kind == Kind::array) return array_item(content.array, position);
    if (sequence.kind == Kind::range) return from_integer(content.start + content.step * position);
    if (sequence.kind == Kind::string) return from_text(content.text.substr(position, 1));
    return content.items[position];
}

bool are_equal(const Datum& a, const Datum& b, Budget& budget) {
    if (a.is_number() && b.is_number()) return std::is_eq(order_of_numbers(a, b));
    if (a.kind != b.kind || length_of(a) != length_of(b)) return false;
    if (a.kind == Kind::string) return std::is_eq(order_of(a, b, budget));
    return common_length(a, b, budget) == length_of(a);
}

std::partial_ordering order_of(const Datum& a, const Datum& b, Budget& budget) {
    if (a.is_number() && b.is_number()) return order_of_numbers(a, b);
    if (a.kind != b.kind || a.kind > Kind::tuple) {
        throw Fault(fmt::format("cannot order {} and {}", describe(a.kind), describe(b.kind)));
    }
    if (a.kind == Kind::string) {
        budget.spend(length_of(a) / 16);
        return a.sequence->text <=> b.sequence->text;
    }
    const std::size_t k = common_length(a, b, budget);
    if (k == length_of(a) || k == length_of(b)) return length_of(a) <=> length_of(b);
    return order_of(item_at(a, k), item_at(b, k), budget);
}

bool contains(const Datum& sequence, const Datum& item, Budget& budget) {
    const std::size_t length = length_of(sequence);
    const Sequence& content = *sequence.sequence;
    if (sequence.kind == Kind::string) {
        if (item.kind != Kind::string) throw Fault("only a string can be in a string");
        budget.spend(Wide{length} * (1 + length_of(item) / 16));
        return content.text.find(item.sequence->text) != std::string::npos;
    }
    if (sequence.kind == Kind::range && item.is_integer()) {
        if (!fits_int64(item.integer)) return false;
        const Wide offset = item.integer - content.start;
        return offset % content.step == 0 && offset / content.step >= 0 && offset / content.step < length;
    }
    budget.spend(length);
    for (std::size_t k = 0; k < length; ++k) {
        if (are_equal(item_at(sequence, k), item, budget)) return true;
    }
    return false;
}

}  // namespace tutti::detail::expr
