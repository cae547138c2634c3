#pragma once

#include <array>
#include <cstdint>

#include "expr/functions.h"
#include "expr/syntax.h"

namespace tutti::detail::expr {

constexpr std::size_t max_lanes = 128;
using Mask = std::array<bool, max_lanes>;

/// One number for each lane of a batch.
struct Column {
    enum class Type : std::uint8_t {
        integer,  ///< Booleans too.
        real,
        mixed,  ///< As from `max(0, 0.5 * i)`: some of `reals` stand for integers, exactly.
        other,  ///< Not numbers.
    };
    Type type = Type::other;
    std::array<std::int64_t, max_lanes> integers;
    std::array<double, max_lanes> reals;

    bool is_true(std::size_t lane) const {
        return type == Type::integer ? integers[lane] != 0 : reals[lane] != 0;
    }
};

/// Operations on columns, in place. Each marks as failed the active lanes for which 64-bit arithmetic may not
/// give Python's result, or Python would raise; such lanes, and inactive ones, then hold anything.
class Lanes {
public:
    Lanes(std::size_t lane_count, const Mask& active_lanes, Mask& failed_lanes)
        : count(lane_count), active(active_lanes), failed(failed_lanes) {}

    void give_up(Column& out) const;
    void fill(Column& out, const Datum& value) const;
    void copy(Column& out, const Column& from) const;
    void unary(Op op, Column& a) const;
    void binary(Op op, Column& a, Column& b) const;
    void call(const Function& function, Column& a) const;
    /// Clears `holds` where the relation, an order or equality, is false.
    void compare(Relation relation, Column& a, Column& b, Mask& holds) const;
    /// Replaces each position by the sequence's item.
    void gather(const Datum& sequence, Column& positions) const;
    /// Takes the active lanes from `from`.
    void merge(Column& out, Column& from) const;

    std::size_t count;
    const Mask& active;
    Mask& failed;

private:
    void fail(std::size_t lane) const { failed[lane] = failed[lane] || active[lane]; }
    /// Fills `reals` from `integers`, where those hold the values.
    void widen(Column& column, bool exactly) const;
    void on_integers(Op op, Column& a, const Column& b) const;
    void on_reals(Op op, Column& a, const Column& b) const;
    /// `step(a, b)` changes a, and returns whether it failed.
    template <class Numbers, class Step>
    void each(Numbers& a, const Numbers& b, Step step) const;
};

}  // namespace tutti::detail::expr
