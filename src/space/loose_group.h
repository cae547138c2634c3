#pragma once

#include <vector>

#include "expr/datum.h"
#include "space/condition.h"
#include "space/space.h"

namespace tutti::detail {

/// Linked parameters with too many valid combinations to list. Their conditions are evaluated when needed,
/// and one that raises counts as false. Each function reads and changes only the group's own part of a point.
class LooseGroup {
public:
    /// Throws InputError if a condition raises for one of the first combinations that it looks at.
    LooseGroup(const std::vector<Parameter>& parameters, std::vector<std::size_t> members,
               const std::vector<const Condition*>& conditions);

    /// Of all combinations, valid or not.
    double product() const;
    /// Of a random sample, the share that was valid.
    double valid_share() const { return valid_share_; }
    /// Looks for a valid combination. False unless one is found, and several can be reached from it; the
    /// functions below are then of no use.
    bool find_footing();

    const std::vector<std::size_t>& members() const { return members_; }
    bool allows(const Point& point) const;
    void set_to_first(Point& point) const;
    /// Makes it valid, with few changes.
    void repair(Point& point, Random& random) const;
    /// Uniform values, repaired if they are not valid.
    void draw(Point& point, Random& random) const;

private:
    enum class Verdict : std::uint8_t { passes, rejects, raises };

    Verdict verdict_of(std::size_t condition, const Point& point) const;
    /// The conditions on this parameter that do not pass.
    std::vector<std::size_t> broken_at(std::size_t parameter, const Point& point) const;
    std::vector<std::size_t> all_broken(const Point& point) const;
    void randomise(Point& point, Random& random) const;
    bool settle(Point& point, std::size_t steps, Random& random) const;
    bool step_towards(const Point& target, std::size_t parameter, std::size_t partners, Point& point,
                      Random& random) const;
    void walk_from_first(Point& point, Random& random) const;

    std::vector<std::size_t> members_;
    std::vector<Condition> conditions_;
    std::vector<std::vector<expr::Datum>> values_;  ///< By parameter, as is the next.
    std::vector<std::vector<std::size_t>> conditions_on_;
    Point first_;
    double valid_share_ = 0;
};

}  // namespace tutti::detail
