#pragma once

#include "compute/writing/intervals.h"
#include "compute/writing/source_file.h"

namespace tutti::detail::compute {

/// A C expression.
struct Scalar {
    /// How loosely its outermost operator binds.
    enum class Level : std::uint8_t { atom, product, sum, comparison, logic, loose };
    std::string text;
    std::string type;  ///< "int", "int64", or the real type.
    Level level = Level::atom;

    /// In parentheses if it binds more loosely.
    std::string within(Level most) const { return level > most ? "(" + text + ")" : text; }
    Scalar as(const std::string& other_type) const;
};

/// The variables in which a fold gathers its items.
struct Accumulator {
    Combiner combiner;
    std::string value;
    std::string position;  ///< Only for argmin and argmax.

    static constexpr const char* no_position = "2147483647";
    Scalar result() const;
};

/// Writes terms for one point. A fold that is not held becomes a plain loop before the present line.
class ScalarWriter {
public:
    ScalarWriter(SourceFile& file, CLines& code) : file_(file), code_(code) {}

    /// With `wraps`, only the lowest 32 bits of an integer need be right.
    Scalar write(const Term& term, bool wraps = false);
    std::string index(const Term& term);
    /// "x[...]"
    std::string place_of(const Term& read);
    Scalar from_memory(const std::string& text, ElementType type);
    std::string to_memory(const Scalar& value, ElementType type);

    /// The C name of the loop's variable, whose values become known.
    std::string name_of_loop(const Term& loop);
    Combiner combiner_of(const Term& fold) const;
    /// Takes in the fold's present item, which has that `position`, if the `guard` and the filter hold.
    void accumulate(const Term& fold, const Accumulator& accumulator, const std::string& position,
                    const std::string& guard);
    /// Opens an `if` for the guard and the fold's filter, and returns how many levels to close.
    std::size_t open_filter(const Term& fold, const std::string& guard);

    /// A term that is written as this C expression.
    Term stand_in(const Scalar& value);
    bool holds(const Term& term) const { return held.contains(text_of(term)); }

    /// Loads and folds that are already at hand, by their text.
    std::map<std::string, Scalar> held;
    Intervals intervals;

private:
    Scalar write_number(const Term& term) const;
    Scalar write_as(const Term& term, const std::string& type);
    Scalar write_operation(const Term& term, bool wraps);
    Scalar write_unary(const Term& term, bool wraps);
    Scalar write_binary(const Term& term, bool wraps);
    Scalar write_division(const Term& term);
    Scalar write_power(const Term& term);
    Scalar write_choice(const Term& term);
    Scalar write_loops(const Term& fold);
    std::string type_for(const Term& term) const;
    bool needs_loops(const Term& term) const;

    SourceFile& file_;
    CLines& code_;
    std::map<std::string, std::string> variables_;
};

}  // namespace tutti::detail::compute
