#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "expr/expression.h"

namespace tutti::detail::expr {

/// Wider than any result, so that hashes such as `i * 6364136223846793005 % 2**64` are exact.
__extension__ using Wide = __int128;

constexpr std::size_t max_text_length = 100'000;
constexpr std::uint32_t max_depth = 200;
constexpr std::uint64_t max_list_length = 1'000'000;
constexpr std::uint64_t max_range_length = std::uint64_t{1} << 32;
constexpr std::uint64_t max_stored_items = 3'000'000;
constexpr std::uint64_t max_operations = 20'000'000;
constexpr std::uint64_t max_array_operations = 1'000'000'000'000;

/// What Python would raise, or a limit that was passed. The public functions add the origin.
class Fault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// What one evaluation may still do. Loops pay before they start, so an excess is refused at once.
struct Budget {
    std::uint64_t operations = max_operations;
    std::uint64_t items = max_stored_items;

    void spend(Wide count);
    /// Pays for `added` items of a list or string that then has `length` of them.
    void store(Wide added, Wide length);
};

enum class Kind : std::uint8_t { boolean, integer, real, string, list, tuple, range, array };

struct Sequence;

/// A Python value.
struct Datum {
    Wide integer = 0;  ///< Also a boolean's.
    double real = 0;
    Kind kind = Kind::integer;
    std::shared_ptr<const Sequence> sequence;

    bool is_integer() const { return kind <= Kind::integer; }
    bool is_number() const { return kind <= Kind::real; }
};

/// The members in use follow from the kind.
struct Sequence {
    std::size_t size = 0;
    std::string text;
    std::vector<Datum> items;
    Wide start = 0;
    Wide step = 1;
    ArrayView array;
};

inline Datum from_integer(Wide value) { return {.integer = value}; }
inline Datum from_real(double value) { return {.real = value, .kind = Kind::real}; }
inline Datum from_truth(bool value) { return {.integer = value ? 1 : 0, .kind = Kind::boolean}; }
inline bool fits_int64(Wide value) { return value == static_cast<std::int64_t>(value); }
Datum from_text(std::string text);
Datum from_items(Kind kind, std::vector<Datum> items);
Datum from_range(Wide start, Wide stop, Wide step);
Datum from_array(const ArrayView& array);
Datum from_value(const Value& value);

/// These throw a Fault if the datum is of another kind.
Value to_value(const Datum& datum);
Wide to_integer(const Datum& datum);
double to_real(const Datum& datum);
std::size_t length_of(const Datum& datum);

/// The bounds fit 64 bits, and the step is not zero.
Wide range_length(Wide start, Wide stop, Wide step);
bool is_true(const Datum& datum);
/// "an integer", "a list"
const char* describe(Kind kind);
/// Python's str() of a number or string.
std::string python_text(const Datum& datum);
/// `position` is below the sequence's length.
Datum item_at(const Datum& sequence, std::size_t position);

bool are_equal(const Datum& a, const Datum& b, Budget& budget);
std::partial_ordering order_of(const Datum& a, const Datum& b, Budget& budget);
bool contains(const Datum& sequence, const Datum& item, Budget& budget);

}  // namespace tutti::detail::expr
