#pragma once

#include <set>
#include <string>

#include "coordinator/campaign/search.h"

namespace tutti {

/// Notices that nothing works. When the first results all fail in one way, it has a few random
/// configurations tried, since only one corner of the space may be bad, and gives up if those fail too.
class EarlyStop {
public:
    void disarm();
    /// Call it after the search has recorded the result.
    void observe(Index index, const Measurement& measurement, Search& search, const Space& space,
                 std::uint64_t seed);

    /// While there are any, nothing else should be tried.
    const std::set<Index>& probes() const { return probes_; }
    bool has_given_up() const { return has_given_up_; }
    std::size_t failures() const { return failures_; }

private:
    void choose_probes(std::size_t count, Search& search, const Space& space, std::uint64_t seed);

    bool is_armed_ = true;
    bool has_given_up_ = false;
    std::size_t failures_ = 0;
    std::string symptom_;
    std::set<Index> probes_;
};

}  // namespace tutti
