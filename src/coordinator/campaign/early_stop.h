#pragma once

#include <set>
#include <string>

#include "coordinator/campaign/search.h"

namespace tutti::detail {

/// Notices that nothing works. When the first results all fail in one way, only one corner of the
/// space may be bad. So it has a few random configurations tried, the spot checks, and gives up if those fail
/// in that way too.
class EarlyStop {
public:
    /// From now on it never gives up.
    void disarm();
    /// Call it after the search has recorded the result.
    void observe(Index index, const Measurement& measurement, Search& search, const Space& space,
                 std::uint64_t seed);

    /// While there are any, nothing else should be tried.
    const std::set<Index>& spot_checks() const { return spot_checks_; }
    bool has_given_up() const { return has_given_up_; }
    std::size_t failures() const { return failures_; }

private:
    void choose_spot_checks(std::size_t count, Search& search, const Space& space, std::uint64_t seed);

    bool is_armed_ = true;
    bool has_given_up_ = false;
    std::size_t failures_ = 0;
    std::string symptom_;
    std::set<Index> spot_checks_;
};

}  // namespace tutti::detail
