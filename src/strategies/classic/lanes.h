#pragma once

#include <deque>
#include <list>
#include <map>

#include "strategies/classic/task.h"
#include "strategies/common/history.h"
#include "strategies/common/moves.h"
#include "strategies/common/priors.h"

namespace tutti::detail {

/// Runs a sequential method as several interleaved lanes: a new one starts whenever more is asked for while
/// all are waiting for results. A lane that only revisits known configurations is replaced.
class LaneSearch : public Strategy {
public:
    explicit LaneSearch(const StrategySetup& setup);

    Proposal ask(std::size_t wanted) final;
    void tell(Index index, Cost cost) final;
    void claim(Index index) final { history_.start(index); }
    void tell_prior(std::uint32_t source, const NamedValues& configuration, Cost cost) final {
        priors_.tell(source, configuration, cost);
    }

    struct Evaluation : std::suspend_always {
        LaneSearch* search;
        Index index;

        void await_suspend(std::coroutine_handle<> waiter) const { search->request_ = {index, waiter}; }
        Scored await_resume() const { return {search->history_.cost(index).value_or(failed_cost), index}; }
    };
    /// Await it for the result. That of a known configuration is free.
    Evaluation evaluate(Index index) { return {{}, this, index}; }

    /// Where to begin: the best unused stored result, else a prior's best, else a random untried
    /// configuration.
    Index starting_point();
    /// `index` if it is untried, else an untried configuration that differs from it as little as a few draws
    /// find.
    Index untried_near(Index index);
    /// The Metropolis rule, on the rise in cost relative to the costs' magnitude.
    bool accepts(double cost, double current_cost, double temperature);
    /// The parameters that have more than one value.
    const std::vector<std::size_t>& axes() const { return axes_; }
    const Space& space() const { return space_; }
    Random& random() { return random_; }

protected:
    /// One lane. It may end, or be destroyed at any await; another then takes its place.
    virtual Task run() = 0;

private:
    struct Lane {
        Task task;
        std::coroutine_handle<> next = task.handle();
        std::size_t revisits = 0;  ///< Since it last asked for an untried configuration.
    };
    using LanePlace = std::list<Lane>::iterator;
    struct Request {
        Index index = 0;
        std::coroutine_handle<> waiter;
    };

    std::optional<Index> advance_a_lane();

    Space space_;
    std::vector<std::size_t> axes_;
    Random random_;
    History history_;
    Priors priors_;
    std::set<Scored> stored_;  ///< The best results that no lane asked for.
    std::list<Lane> lanes_;
    std::deque<LanePlace> ready_;
    std::multimap<Index, LanePlace> waiting_;
    Request request_;
};

}  // namespace tutti::detail
