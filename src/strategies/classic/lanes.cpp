#include "strategies/classic/lanes.h"

#include <algorithm>

namespace tutti::detail {
namespace {

constexpr std::size_t most_lanes = 16384;
constexpr std::size_t most_revisits = 300;
constexpr std::size_t most_steps_per_call = 1000;
constexpr std::size_t stored_starting_points = 32;

}  // namespace

LaneSearch::LaneSearch(const StrategySetup& setup)
    : space_(setup.space),
      axes_(axes_of(space_)),
      random_(setup.seed),
      history_(space_),
      priors_(space_, random_()) {}

Proposal LaneSearch::ask(std::size_t wanted) {
    if (history_.exhausted()) return {{}, true};
    Proposal proposal;
    for (std::size_t step = 0; step < most_steps_per_call; ++step) {
        if (proposal.candidates.size() == wanted || history_.exhausted()) return proposal;
        if (ready_.empty() && lanes_.size() == most_lanes) break;
        if (const std::optional<Index> index = advance_a_lane()) proposal.candidates.push_back(*index);
    }
    if (proposal.candidates.empty()) {
        proposal.candidates.push_back(history_.draw(random_));
        history_.start(proposal.candidates.back());
    }
    return proposal;
}

/// Returns what the lane asked for, if that was untried.
std::optional<Index> LaneSearch::advance_a_lane() {
    if (ready_.empty()) ready_.push_back(lanes_.insert(lanes_.end(), Lane{run()}));
    const LanePlace lane = ready_.front();
    ready_.pop_front();
    lane->next.resume();
    if (lane->task.handle().done()) {
        lane->task.await_resume();  // Passes on its exception.
        lanes_.erase(lane);
        return std::nullopt;
    }
    lane->next = request_.waiter;
    const bool is_new = history_.start(request_.index);
    lane->revisits = is_new ? 0 : lane->revisits + 1;
    if (lane->revisits > most_revisits) {
        lanes_.erase(lane);
    } else if (history_.cost(request_.index)) {
        ready_.push_front(lane);
    } else {
        waiting_.emplace(request_.index, lane);
    }
    return is_new ? std::optional(request_.index) : std::nullopt;
}

void LaneSearch::tell(Index index, Cost cost) {
    if (!history_.finish(index, cost)) return;
    const auto [first, end] = waiting_.equal_range(index);
    if (first == end) keep_best(stored_, history_.results().back(), stored_starting_points);
    for (auto waiter = first; waiter != end; ++waiter) ready_.push_back(waiter->second);
    waiting_.erase(first, end);
}

Index LaneSearch::starting_point() {
    if (!stored_.empty()) return stored_.extract(stored_.begin()).value().index;
    if (const std::optional<Index> suggested = priors_.suggest()) return *suggested;
    return history_.draw(random_);
}

Index LaneSearch::untried_near(Index index) {
    if (history_.untried(index)) return index;
    const Point point = space_.point(index);
    std::vector<std::size_t> order = axes_;
    std::ranges::shuffle(order, random_);
    for (const std::size_t axis : order) {
        std::vector<Index> line = along_axis(space_, point, axis, Neighbourhood::hamming, random_);
        std::erase_if(line, [&](Index neighbour) { return !history_.untried(neighbour); });
        if (!line.empty()) return line[below(line.size(), random_)];
    }
    for (std::size_t attempt = 0; attempt < 12; ++attempt) {
        const Index further = mutate(space_, index, 2 + attempt / 6, random_);
        if (history_.untried(further)) return further;
    }
    return history_.draw(random_);
}

bool LaneSearch::accepts(double cost, double current_cost, double temperature) {
    if (cost <= current_cost) return true;
    if (cost == failed_cost) return false;
    const double rise = (cost - current_cost) / std::abs(current_cost == 0 ? cost : current_cost);
    return uniform(random_) < std::exp(-rise / temperature);
}

}  // namespace tutti::detail
