#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "core/value.h"
#include "expr/expression.h"

namespace tutti::detail {

/// A valid configuration's place in its space, from 0 to size() - 1.
using Index = std::uint64_t;
using Random = std::mt19937_64;

enum class Neighbourhood {
    hamming,   ///< One parameter takes any other value.
    adjacent,  ///< One parameter takes the nearest earlier or later value that is valid.
};

/// The configurations that pass every restriction. Immutable, and cheap to copy.
class Space {
public:
    /// `scope` holds the names that are not parameters. The result may be empty.
    Space(std::vector<Parameter> parameters, const std::vector<Expression>& restrictions, const Scope& scope);
    /// Exactly these configurations, as in a recorded table. Repeats count once.
    Space(std::vector<Parameter> parameters, const std::vector<Point>& points);

    const std::vector<Parameter>& parameters() const;
    Index size() const;
    Point point(Index index) const;
    /// Nothing if the configuration is not valid.
    std::optional<Index> find(const Point& point) const;
    std::vector<Index> neighbours(Index index, Neighbourhood kind) const;
    /// A valid configuration as near to `point` as a bounded search finds; ties are drawn at random.
    Index nearest(const Point& point, Random& random) const;

private:
    struct Groups;
    std::shared_ptr<const Groups> groups_;
};

/// Every index below `size` once, in a seeded and uniformly random order. Memory grows with the draws only.
class Shuffle {
public:
    Shuffle(Index size, std::uint64_t seed);
    Shuffle(Shuffle&&) noexcept;
    Shuffle& operator=(Shuffle&&) noexcept;
    ~Shuffle();

    /// Nothing once all are drawn.
    std::optional<Index> next();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tutti::detail
