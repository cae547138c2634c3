#include "coordinator/campaign/search.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

std::uint64_t allowed_evaluations(const SearchSettings& settings, Index size) {
    std::uint64_t allowed = std::min(size, settings.max_evaluations.value_or(size));
    if (settings.fraction && *settings.fraction < 1) {
        // Without the nudge, 0.07 of 100 would round up to 8.
        const double share = std::ceil(*settings.fraction * static_cast<double>(size) * (1 - 1e-14));
        allowed = std::min(allowed, static_cast<std::uint64_t>(share));
    }
    return allowed;
}

}  // namespace

std::unique_ptr<Strategy> strategy_for(const Job& job, const Space& space, bool may_block) {
    const SearchSettings& settings = job.search;
    const std::uint64_t planned = allowed_evaluations(settings, space.size());
    if (settings.converge && settings.strategy != "auto") {
        fail_at(settings.origin, "'converge' can judge only the strategy auto; give '" + settings.strategy +
                                     "' the budget 'stagnation' instead");
    }
    const bool is_counted = settings.max_evaluations || settings.fraction;
    return make_strategy({.name = settings.strategy,
                          .space = space,
                          .seed = settings.seed,
                          .evaluations = is_counted ? std::optional(planned) : std::nullopt,
                          .has_budget = is_counted || settings.may_end_early(),
                          .saves_time = settings.time_limit || settings.converge,
                          .options = settings.options,
                          .command = settings.command,
                          .folder = job.folder,
                          .origin = settings.origin,
                          .may_block = may_block});
}

Search::Search(const Job& job, const Space& space, bool may_block)
    : space_size_(space.size()),
      max_evaluations_(job.search.max_evaluations),
      planned_(allowed_evaluations(job.search, space.size())),
      stagnation_(job.search.stagnation),
      wanted_sureness_(job.search.converge),
      convergence_(space.parameters()),
      strategy_(strategy_for(job, space, may_block)),
      learns_(strategy_->learns()) {}

bool Search::add(Index index) {
    if (state(index) != State::untried) return true;
    if (!strategy_ || states_.size() >= planned_) return false;
    strategy_->claim(index);
    move_to(index, State::queued);
    queue_.push_back(index);
    return true;
}

void Search::add_retry(Index index) {
    if (state(index) != State::untried) return;
    strategy_->claim(index);
    move_to(index, State::queued);
    queue_.push_back(index);
    retries_.insert(index);
    ++since_best_;  // Here, where its row is, so that a resume counts the same.
}

std::vector<Index> Search::take(std::size_t wanted) {
    std::vector<Index> taken;
    for (; taken.size() < wanted && !queue_.empty(); queue_.pop_front()) {
        if (take_if_queued(queue_.front())) taken.push_back(queue_.front());
    }
    while (taken.size() < wanted && can_propose() && !is_waiting_) {
        const Proposal proposal = strategy_->ask(std::min(wanted - taken.size(), planned_ - states_.size()));
        strategy_is_done_ = proposal.done;
        is_waiting_ = true;  // Unless something comes of this proposal.
        for (const Index index : proposal.candidates) {
            if (state(index) != State::untried || states_.size() >= planned_) continue;
            move_to(index, State::in_flight);
            taken.push_back(index);
            is_waiting_ = false;
        }
    }
    return taken;
}

bool Search::take_if_queued(Index index) {
    if (state(index) != State::queued) return false;
    move_to(index, State::in_flight);
    return true;
}

void Search::give_back(Index index) {
    if (state(index) != State::in_flight) return;
    move_to(index, State::queued);
    queue_.push_front(index);
}

bool Search::preview(Index index, Cost cost, double seconds) {
    if (!strategy_ || state(index) != State::in_flight) return false;
    note_effort(index, seconds);
    wake();
    return strategy_->preview(index, cost);
}

void Search::note_effort(Index index, double seconds) {
    if (strategy_ && seconds > 0) strategy_->tell_effort(index, seconds);
}

void Search::record(Index index, bool succeeded, Cost cost) {
    if (state(index) == State::succeeded || state(index) == State::failed) return;
    move_to(index, succeeded ? State::succeeded : State::failed);
    ++finished_;
    if (retries_.erase(index) == 0) ++since_best_;
    convergence_.record(cost);
    if (cost && (!best_ || *cost < *best_)) {
        best_ = cost;
        leader_ = index;
        since_best_ = 0;
    }
    if (strategy_) strategy_->tell(index, cost);
    wake();
}

void Search::wait_anew() {
    since_best_ = 0;
    convergence_.wait_anew();
}

void Search::tell_prior(std::uint32_t source, const NamedValues& configuration, Cost cost) {
    if (strategy_) strategy_->tell_prior(source, configuration, cost);
}

void Search::close() {
    strategy_.reset();
    while (!retries_.empty()) record(*retries_.begin(), false, std::nullopt);  // Their old rows stand.
    for (const Index index : pending()) {
        move_to(index, State::untried);
        states_.erase(index);
    }
    queue_.clear();
}

Search::State Search::state(Index index) const {
    const auto found = states_.find(index);
    return found == states_.end() ? State::untried : found->second;
}

std::vector<Index> Search::pending() const {
    std::vector<Index> indices;
    for (const auto& [index, known] : states_) {
        if (known == State::queued || known == State::in_flight) indices.push_back(index);
    }
    std::ranges::sort(indices);
    return indices;
}

bool Search::is_over() const {
    if (is_stagnant()) return retries_.empty();
    return !has_work() && in_flight_ == 0;
}

std::string_view Search::reason_to_end() const {
    if (!is_over()) return "time_limit";
    if (finished_ >= space_size_) return "space";
    if (finished_ >= planned_) return max_evaluations_ == planned_ ? "max_evaluations" : "fraction";
    if (has_converged()) return "converge";
    return is_stagnant() ? "stagnation" : "strategy";
}

std::uint64_t Search::unfinished() const {
    return can_propose() ? planned_ - finished_ : queued_ + in_flight_;
}

void Search::move_to(Index index, State next) {
    State& current = states_[index];
    if (current == State::queued) --queued_;
    if (current == State::in_flight) --in_flight_;
    if (next == State::queued) ++queued_;
    if (next == State::in_flight) ++in_flight_;
    current = next;
}

}  // namespace tutti::detail
