#pragma once

#include <cmath>
#include <compare>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "strategies/strategy.h"

namespace tutti::detail {

inline constexpr double failed_cost = HUGE_VAL;

/// Failures, and costs that are not finite, are worse than any result.
inline double comparable(Cost cost) { return cost && std::isfinite(*cost) ? *cost : failed_cost; }

/// A configuration with its result. The better one is the lesser.
struct Scored {
    double cost = failed_cost;
    Index index = 0;

    bool operator<(const Scored& other) const {
        return cost < other.cost || (cost == other.cost && index < other.index);
    }
};

/// Keeps the best `limit` of what it is offered, and no failures.
void keep_best(std::set<Scored>& best, const Scored& offered, std::size_t limit);

/// Which configurations of a space are untried, in flight or finished.
class History {
public:
    explicit History(Space space) : space_(std::move(space)), space_size_(space_.size()) {}

    bool untried(Index index) const { return !costs_.contains(index); }
    bool exhausted() const { return costs_.size() >= space_size_; }
    /// Nothing while it is untried or in flight.
    std::optional<double> cost(Index index) const;
    Index untried_count() const { return exhausted() ? 0 : space_size_ - costs_.size(); }
    std::size_t in_flight() const { return costs_.size() - results_.size(); }
    /// In the order they arrived.
    const std::vector<Scored>& results() const { return results_; }

    /// Marks it as in flight. False if it was not untried.
    bool start(Index index);
    /// False, and nothing changes, if it has a result already.
    bool finish(Index index, Cost cost);
    void note_effort(Index index, double seconds) { efforts_[index] = seconds; }
    /// The seconds that it took to try, if they were noted.
    std::optional<double> effort(Index index) const;
    /// Turns its result into a failure.
    void refute(Index index);
    /// Uniform over the untried configurations, or over all once there are none.
    Index draw(Random& random);

private:
    void list_untried(Random& random);

    Space space_;
    Index space_size_;                         ///< Of a vast space, lowered once its draws keep repeating.
    std::unordered_map<Index, double> costs_;  ///< NaN while in flight.
    std::unordered_map<Index, double> efforts_;
    std::vector<Scored> results_;
    std::vector<Index> last_untried_;  ///< Shuffled; made once blind draws mostly miss.
};

}  // namespace tutti::detail
