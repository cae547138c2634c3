#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "coordinator/campaign/convergence.h"
#include "job/job.h"
#include "strategies/strategy.h"

namespace tutti::detail {

/// Throws InputError for a strategy, option or budget that does not go with the rest.
std::unique_ptr<Strategy> strategy_for(const Job& job, const Space& space, bool may_block);

/// One campaign's strategy under its budget. It hands out each configuration until that has one result.
class Search {
public:
    enum class State : std::uint8_t { untried, queued, in_flight, succeeded, failed };

    /// For `may_block`, see StrategySetup.
    Search(const Job& job, const Space& space, bool may_block);

    /// Queues a configuration that the strategy did not propose. False if it is untried and over the budget.
    bool add(Index index);
    /// In place of `record`, for a stored failure that is to be measured again. No budget stands in its way.
    void add_retry(Index index);
    /// Up to `wanted` configurations, which are then in flight.
    std::vector<Index> take(std::size_t wanted);
    /// Takes this one if it is queued.
    bool take_if_queued(Index index);
    /// Queues one that was in flight, ahead of all others.
    void give_back(Index index);
    /// See Strategy::preview.
    bool preview(Index index, Cost cost, double seconds);
    void note_effort(Index index, double seconds);
    /// Also for stored results.
    void record(Index index, bool succeeded, Cost cost);
    /// The results so far no longer count as a wait for a gain.
    void wait_anew();
    void tell_prior(std::uint32_t source, const NamedValues& configuration, Cost cost);
    /// Lets a strategy that said "wait" be asked again.
    void wake() { is_waiting_ = false; }
    /// Ends the search early, and frees the strategy.
    void close();

    State state(Index index) const;
    bool is_pending(Index index) const {
        return state(index) == State::queued || state(index) == State::in_flight;
    }
    /// Sorted.
    std::vector<Index> pending() const;
    bool learns() const { return learns_; }
    /// Whether the strategy had nothing to propose when it was last asked, but may have later.
    bool is_waiting() const { return is_waiting_ && can_propose(); }
    bool can_propose() const {
        return strategy_ && !strategy_is_done_ && states_.size() < planned_ && !is_stagnant();
    }
    bool has_work() const { return queued_ > 0 || can_propose(); }
    /// Whether its budget, its space or its patience is spent.
    bool is_over() const;
    /// "max_evaluations", "fraction", "stagnation", "converge", "space" or "strategy"; "time_limit" if it is
    /// not over.
    std::string_view reason_to_end() const;
    bool is_retry(Index index) const { return retries_.contains(index); }
    std::size_t retries_left() const { return retries_.size(); }

    std::uint64_t planned() const { return planned_; }
    std::uint64_t finished() const { return finished_; }
    std::uint64_t in_flight() const { return in_flight_; }
    std::uint64_t unfinished() const;
    const Convergence& convergence() const { return convergence_; }
    Cost best() const { return best_; }
    /// The configuration with that cost.
    std::optional<Index> leader() const { return leader_; }

private:
    void move_to(Index index, State next);
    bool has_converged() const { return wanted_sureness_ && convergence_.sureness() >= *wanted_sureness_; }
    bool is_stagnant() const {
        return has_converged() || (best_ && stagnation_ && since_best_ >= *stagnation_);
    }

    std::uint64_t space_size_;
    std::optional<std::uint64_t> max_evaluations_;
    std::uint64_t planned_;
    std::optional<std::uint64_t> stagnation_;
    std::optional<double> wanted_sureness_;
    Convergence convergence_;
    std::unique_ptr<Strategy> strategy_;
    bool learns_;
    bool strategy_is_done_ = false;
    bool is_waiting_ = false;
    std::unordered_map<Index, State> states_;  ///< All that count against the budget: none is untried.
    std::deque<Index> queue_;                  ///< May also hold some that are no longer queued.
    std::unordered_set<Index> retries_;        ///< Those that have no new result yet.
    std::uint64_t queued_ = 0;
    std::uint64_t in_flight_ = 0;
    std::uint64_t finished_ = 0;
    std::uint64_t since_best_ = 0;
    Cost best_;
    std::optional<Index> leader_;
};

}  // namespace tutti::detail
