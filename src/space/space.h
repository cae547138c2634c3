#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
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

/// The size() of a vast space.
inline constexpr Index vast_size = (Index{1} << 63) - 1;

/// The configurations that pass every restriction. Cheap to copy, and safe to use from any thread.
/// One with too many to number is vast: index 0 is its first, and the others are numbered as they are met.
class Space {
public:
    /// `scope` holds the names that are not parameters. The result may be empty.
    Space(std::vector<Parameter> parameters, const std::vector<Expression>& restrictions, const Scope& scope);
    /// Exactly these configurations, as in a recorded table. Repeats count once.
    Space(std::vector<Parameter> parameters, const std::vector<Point>& points);

    const std::vector<Parameter>& parameters() const;
    Index size() const;
    bool is_vast() const { return size() == vast_size; }
    /// The number of configurations in decimal digits, after "at most " if only that is known.
    std::string count() const;
    /// The same, with a power of ten for a vast space: "2.0e90".
    std::string short_count() const;
    /// In a vast space, an index a little past those that were met gives a random configuration.
    Point point(Index index) const;
    /// Nothing if the configuration is not valid.
    std::optional<Index> find(const Point& point) const;
    /// Whether it is valid. A vast space does not have to remember it.
    bool allows(const Point& point) const;
    /// Uniform, unless the restrictions of a vast space make that too hard. The space is not empty.
    Index draw(Random& random) const;
    std::vector<Index> neighbours(Index index, Neighbourhood kind) const;
    /// A valid configuration as near to `point` as a bounded search finds; ties are drawn at random.
    Index nearest(const Point& point, Random& random) const;

private:
    struct Groups;
    std::shared_ptr<const Groups> groups_;
};

/// Restrictions may leave a vast space only a few configurations. This many repeats in a row show that.
inline constexpr int repeats_of_a_spent_space = 200;

/// Every index below `size` once, in a seeded and uniformly random order. Memory grows with the draws only.
class Shuffle {
public:
    Shuffle(Index size, std::uint64_t seed);
    /// Of a vast space it gives distinct draws, until they keep repeating.
    Shuffle(const Space& space, std::uint64_t seed);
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
