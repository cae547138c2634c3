#pragma once

#include "strategies/classic/lanes.h"
#include "strategies/common/options.h"

namespace tutti::detail {

/// A population without barriers between generations: members take turns to make one trial, and each result
/// takes effect when it arrives. After `maxiter` generations a new population starts.
class PopulationSearch : public LaneSearch {
public:
    /// Reads `popsize` and `maxiter`.
    PopulationSearch(const StrategySetup& setup, StrategyOptions& options, std::size_t default_size);

protected:
    struct Member {
        Scored best;  ///< What it has found.
        Position position;
        Position velocity;
    };

    /// The configuration that this member tries next. One that is tried already gives way to a neighbour.
    virtual Index vary(Member& member) = 0;
    /// By default the member keeps the better one.
    virtual void select(Member& member, const Scored& result);

    std::vector<Member>& members() { return members_; }
    const Member& leader() const;

private:
    Task run() final;

    std::size_t size_;
    std::size_t generations_;
    std::vector<Member> members_;
    std::size_t turns_ = 0;
    std::size_t restarts_ = 0;
};

}  // namespace tutti::detail
