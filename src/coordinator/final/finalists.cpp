#include "coordinator/final/finalists.h"

#include <algorithm>
#include <set>

#include "job/problem.h"

namespace tutti::detail {
namespace {

using CostAndIndex = std::pair<double, Index>;
using TradeOff = std::pair<std::vector<double>, Index>;

/// At most `limit` points of the front, evenly spread along the first objective.
std::vector<Index> pareto_sample(std::vector<TradeOff> rows, std::size_t limit) {
    std::ranges::sort(rows);  // A row can then be dominated only by an earlier one.
    std::vector<std::size_t> front;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto dominates = [&](std::size_t other) {
            return std::ranges::equal(rows[other].first, rows[row].first, std::less_equal{});
        };
        if (std::none_of(front.rbegin(), front.rend(), dominates)) front.push_back(row);
    }
    std::vector<Index> sample;
    const std::size_t count = std::min(limit, front.size());
    for (std::size_t k = 0; k < count; ++k) {
        const std::size_t place = count == 1 ? 0 : k * (front.size() - 1) / (count - 1);
        sample.push_back(rows[front[place]].second);
    }
    return sample;
}

std::vector<Index> best_first(std::vector<CostAndIndex> scored, std::size_t limit) {
    std::ranges::sort(scored);
    std::vector<Index> indices(std::min(limit, scored.size()));
    for (std::size_t k = 0; k < indices.size(); ++k) indices[k] = scored[k].second;
    return indices;
}

/// One for each objective. A missing value is the worst.
std::vector<double> all_costs(const CampaignRun& campaign, Index index, const Measurement& measurement,
                              double slowness) {
    std::vector<double> costs(campaign.record().objectives.size());
    for (std::size_t k = 0; k < costs.size(); ++k) {
        costs[k] = campaign.scorer().cost(index, measurement, slowness, k).value_or(never);
    }
    return costs;
}

}  // namespace

bool is_costly_loser(double time_ms, double leader_ms) { return time_ms > 20 && time_ms > 3 * leader_ms; }

Finalists choose_finalists(const CampaignRun& campaign, std::size_t count) {
    const Scorer& scorer = campaign.scorer();
    const bool has_trade_offs = campaign.record().objectives.size() > 1;
    // A row's drift is known better now than when it was stored, but neither guess is sure: both send
    // leaders.
    std::vector<CostAndIndex> in_hindsight;
    std::vector<CostAndIndex> as_stored;
    std::vector<TradeOff> trade_offs;
    std::set<Point> barred;
    for (const Trial& entry : campaign.stored().leaders.entries) {
        if (entry.measurement.status != Status::ok) barred.insert(entry.point);
    }
    for (const Trial& trial : campaign.stored().trials) {
        const auto index = campaign.find_stored(trial.point);
        if (!index || barred.contains(trial.point)) continue;
        const double slowness = campaign.slowness_of(trial);
        const Cost cost = scorer.cost(*index, trial.measurement, slowness);
        if (!cost) continue;
        in_hindsight.emplace_back(*cost, *index);
        const Cost stored_cost =
            slowness == trial.drift ? cost : scorer.cost(*index, trial.measurement, trial.drift);
        as_stored.emplace_back(stored_cost.value_or(never), *index);
        if (has_trade_offs)
            trade_offs.emplace_back(all_costs(campaign, *index, trial.measurement, slowness), *index);
    }
    std::ranges::sort(in_hindsight);
    Finalists finalists;
    const bool ranks_by_time = campaign.record().objectives.front() == Objective{};
    for (const auto& [cost, index] : in_hindsight) {
        finalists.ranked.push_back(index);
        if (ranks_by_time) finalists.times_ms.push_back(cost);
    }
    if (!finalists.times_ms.empty()) {
        std::erase_if(as_stored, [&](const CostAndIndex& row) {
            return is_costly_loser(row.first, finalists.times_ms.front());
        });
    }
    finalists.others = best_first(std::move(as_stored), (count + 1) / 2);
    for (const Index index : pareto_sample(std::move(trade_offs), 2 * count))
        finalists.others.push_back(index);
    const std::optional<Index> baseline = campaign.baseline().candidate();
    if (baseline && campaign.baseline().is_confirmed()) finalists.others.push_back(*baseline);
    return finalists;
}

std::vector<NamedValues> best_of_final(const Campaign& stored, std::size_t count) {
    const Objective& objective = stored.info.objectives.front();
    const std::vector<Trial>& entries = stored.leaders.entries;
    std::vector<CostAndIndex> scored;
    for (std::size_t k = 0; k < entries.size(); ++k) {
        const Cost cost = cost_of(quantity(stored.info, entries[k], objective.name), objective);
        if (cost && entries[k].measurement.status == Status::ok) scored.emplace_back(*cost, k);
    }
    std::vector<NamedValues> best;
    for (const Index k : best_first(std::move(scored), count)) {
        best.push_back(values_at(stored.info.parameters, entries[k].point));
    }
    return best;
}

std::vector<NamedValues> extra_problems(const Job& job, const CampaignRun& campaign, Index index) {
    std::vector<NamedValues> problems;
    for (const NamedValues& changes : job.verify.extra_sizes) {
        NamedValues constants = campaign.record().constants;
        for (const auto& [name, value] : changes) set_value(constants, name, value);
        Scope scope = scope_of(constants, campaign.record().model);
        scope.add(campaign.configuration(index));
        const auto holds = [&](const Expression& restriction) { return evaluate_truth(restriction, scope); };
        if (std::ranges::all_of(job.restrictions, holds)) problems.push_back(std::move(constants));
    }
    return problems;
}

}  // namespace tutti::detail
