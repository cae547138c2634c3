#pragma once

#include <deque>
#include <optional>

#include "coordinator/campaign/search.h"

namespace tutti::detail {

/// Finds a campaign's baseline: the first configuration, in the order they were offered, that runs.
class Baseline {
public:
    /// Only this one will do.
    void insist_on(Index index);
    void offer(Index index);
    /// Puts a configuration ahead of all others.
    void prefer(Index index);
    /// Moves on past failed candidates. True if the candidate or its confirmation has changed.
    bool update(const Search& search);

    /// The one that is being tried as the baseline. It is confirmed once it has run.
    std::optional<Index> candidate() const { return candidate_; }
    bool is_confirmed() const { return is_confirmed_; }
    bool is_fixed() const { return is_fixed_; }

private:
    std::deque<Index> offers_;
    std::optional<Index> candidate_;
    bool is_confirmed_ = false;
    bool is_fixed_ = false;
};

}  // namespace tutti::detail
