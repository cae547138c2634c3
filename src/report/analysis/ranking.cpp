#include "report/analysis/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "core/statistics.h"
#include "report/analysis/campaigns.h"
#include "report/analysis/gain.h"

namespace tutti::detail {
namespace {

/// How far down the search's order ties are looked for when there is no final.
constexpr std::size_t tie_depth = 100;

double drift_of(const Trial& trial, bool retimed) {
    return retimed || !(trial.drift > 0) ? 1.0 : trial.drift;
}

struct Contender {
    double cost;
    double time_ms;
    const Trial* trial;

    bool operator<(const Contender& other) const {
        return std::tie(cost, time_ms, trial) < std::tie(other.cost, other.time_ms, other.trial);
    }
};

Contender contender(const Judge& judge, const Trial& trial, double value, bool retimed) {
    const double time_ms = trial.measurement.time_ms / drift_of(trial, retimed);
    return {judge.cost(value), std::isnan(time_ms) ? HUGE_VAL : time_ms, &trial};
}

std::vector<Contender> contenders(const Judge& judge, const std::vector<Trial>& trials, bool retimed,
                                  const TrialFilter& filter) {
    std::vector<Contender> found;
    found.reserve(trials.size());
    for (const Trial& trial : trials) {
        const double value = judge.value(trial, retimed);
        if (!std::isnan(value) && (!filter || filter(trial)))
            found.push_back(contender(judge, trial, value, retimed));
    }
    return found;
}

/// The final's entries that rank ahead of the whole search, best first. The baseline is in the final whatever
/// its speed, and the leaders were chosen by the campaign's own objective, so not all entries need to.
std::vector<Entry> finalists(const Campaign& campaign, const Judge& judge, const Query& query,
                             const std::vector<Contender>& search) {
    if (!is_current(campaign, campaign.leaders)) return {};
    std::vector<Contender> retimed = contenders(judge, campaign.leaders.entries, true, query.filter);
    std::sort(retimed.begin(), retimed.end());
    std::vector<Entry> entries;
    std::unordered_map<Point, double, PointHash> search_cost;
    for (const Contender& one : retimed) {
        entries.push_back(judge.entry(*one.trial, true));
        search_cost[one.trial->point] = one.cost;
    }
    double best_outsider = HUGE_VAL;
    for (const Contender& one : search) {
        if (const auto found = search_cost.find(one.trial->point); found != search_cost.end()) {
            found->second = one.cost;
        } else {
            best_outsider = std::min(best_outsider, one.cost);
        }
    }
    const bool own_objective = !query.objective || *query.objective == first_objective(campaign.info);
    const bool is_narrowed = query.filter || !campaign.info.outside.empty();
    const auto is_ahead = [&](const Entry& entry) {
        if (search_cost.at(entry.trial->point) <= best_outsider) return true;
        if (entry.trial->point != campaign.info.baseline) return own_objective;
        return own_objective && (entries.size() > 1 || !is_narrowed) && judge.tied(entry, entries.front());
    };
    while (!entries.empty() && !is_ahead(entries.back())) entries.pop_back();
    return entries;
}

std::optional<Entry> baseline_among(const Campaign& campaign, const Judge& judge, bool retimed) {
    for (const Trial& trial : retimed ? campaign.leaders.entries : campaign.trials) {
        if (trial.point == campaign.info.baseline && trial.measurement.status == Status::ok &&
            !trial.measurement.estimate) {
            return judge.entry(trial, retimed);
        }
    }
    return std::nullopt;
}

bool is_same_program(const Trial& a, const Trial& b) {
    const Value* one = find_value(a.measurement.extras, "program_id");
    const Value* other = find_value(b.measurement.extras, "program_id");
    return one != nullptr && other != nullptr && *one == *other;
}

bool dominates(const double* a, const double* b, std::size_t count) {
    return std::equal(a, a + count, b, std::less_equal<>()) && !std::equal(a, a + count, b);
}

}  // namespace

std::string_view name_of(Basis basis) {
    if (basis == Basis::final) return "final";
    return basis == Basis::recorded ? "recorded" : "provisional";
}

Objective first_objective(const CampaignRecord& campaign) {
    return campaign.objectives.empty() ? Objective{} : campaign.objectives.front();
}

Judge::Judge(const Campaign& campaign, Objective objective)
    : campaign_(campaign.info),
      objective_(std::move(objective)),
      by_time_(objective_.name == "time_ms"),
      is_outside_(campaign.info) {
    for (const Final* final : {&campaign.leaders, &campaign.portability}) {
        for (const Trial& trial : final->entries) {
            if (trial.measurement.status != Status::ok) barred_.insert(trial.point);
        }
    }
}

double Judge::raw_value(const Trial& trial, bool retimed) const {
    return by_time_ ? trial.measurement.time_ms / drift_of(trial, retimed)
                    : quantity(campaign_, trial, objective_.name);
}

double Judge::value(const Trial& trial, bool retimed) const {
    if (trial.measurement.status != Status::ok || !competes(trial)) return not_measured;
    if (!barred_.empty() && barred_.contains(trial.point)) return not_measured;
    const double value = raw_value(trial, retimed);
    return std::isfinite(value) ? value : not_measured;
}

double Judge::ratio(double value, double other) const {
    if (value == other) return 1;
    if (!(value > 0 && other > 0)) return not_measured;
    return objective_.maximize ? value / other : other / value;
}

Entry Judge::entry(const Trial& trial, bool retimed) const {
    const double drift = drift_of(trial, retimed);
    Entry entry{&trial, raw_value(trial, retimed), trial.measurement.time_ms / drift};
    entry.retimed = retimed;
    if (trial.measurement.samples_ms.size() >= 2) {
        // Other tuners record the mean, which can lie outside the interval of the median.
        const Estimate time = estimate(trial.measurement.samples_ms);
        entry.low_ms = std::min(time.low / drift, entry.time_ms);
        entry.high_ms = std::max(time.high / drift, entry.time_ms);
    }
    return entry;
}

bool Judge::tied(const Entry& a, const Entry& b) const {
    // Equal programs differ only by chance, in time and in whatever is computed from time alone.
    const double apart = std::abs(std::log(a.value / b.value)) - std::abs(std::log(a.time_ms / b.time_ms));
    if (is_same_program(*a.trial, *b.trial) && std::abs(apart) < 1e-6) return true;
    const bool times_overlap = a.time_ms == b.time_ms || (a.low_ms <= b.high_ms && b.low_ms <= a.high_ms);
    if (by_time_) return times_overlap;
    if (a.value == b.value) return true;
    // A metric such as a throughput inherits the noise of the time that it was computed from.
    const double noise = (a.high_ms - a.low_ms) / a.time_ms + (b.high_ms - b.low_ms) / b.time_ms;
    return times_overlap && std::abs(a.value - b.value) <= noise * std::abs(a.value);
}

Ranking rank(const Campaign& campaign, const Query& query) {
    Ranking ranking;
    ranking.objective = query.objective.value_or(first_objective(campaign.info));
    const Judge judge(campaign, ranking.objective);
    std::vector<Contender> search = contenders(judge, campaign.trials, false, query.filter);
    std::vector<Entry>& leaders = ranking.leaders;
    leaders = finalists(campaign, judge, query, search);
    const bool retimed = !leaders.empty();
    const std::size_t rivals = retimed ? leaders.size() : search.size();
    ranking.basis = retimed                      ? Basis::final
                    : is_recorded(campaign.info) ? Basis::recorded
                                                 : Basis::provisional;

    std::unordered_set<Point, PointHash> placed;
    for (const Entry& entry : leaders) placed.insert(entry.trial->point);
    const auto depth = static_cast<std::ptrdiff_t>(std::min(search.size(), std::max(query.top, tie_depth)));
    std::partial_sort(search.begin(), search.begin() + depth, search.end());
    for (std::ptrdiff_t k = 0; k < depth; ++k) {
        if (!placed.contains(search[k].trial->point)) leaders.push_back(judge.entry(*search[k].trial));
    }
    if (leaders.empty()) return ranking;

    for (std::size_t k = 1; k < std::min(leaders.size(), tie_depth); ++k) {
        if (leaders[k].retimed == retimed && judge.tied(leaders.front(), leaders[k]))
            ranking.tied.push_back(leaders[k]);
    }
    ranking.baseline = baseline_among(campaign, judge, retimed);
    if (!ranking.baseline && retimed) ranking.baseline = baseline_among(campaign, judge, false);
    if (const std::optional<Entry>& baseline = ranking.baseline) {
        ranking.gain = gain_of(campaign, ranking.objective, leaders.front(), *baseline, rivals);
        // The gain's interval allows for luck, so it can find a tie that the two times alone do not show.
        const auto is_baseline = [&](const Entry& entry) { return entry.trial == baseline->trial; };
        if (ranking.gain.verdict == Gain::Verdict::none && std::ranges::none_of(ranking.tied, is_baseline) &&
            std::any_of(leaders.begin() + 1, leaders.end(), is_baseline)) {
            ranking.tied.push_back(*baseline);
        }
    }
    leaders.resize(std::clamp<std::size_t>(query.top, 1, leaders.size()));
    return ranking;
}

std::vector<Entry> pareto_front(const Campaign& campaign, const TrialFilter& filter) {
    const std::size_t count = campaign.info.objectives.size();
    if (count < 2) return {};
    std::vector<Judge> judges;
    judges.reserve(count);
    for (const Objective& objective : campaign.info.objectives) judges.emplace_back(campaign, objective);
    std::vector<double> costs;
    std::vector<const Trial*> trials;
    for (const Trial& trial : campaign.trials) {
        for (const Judge& judge : judges) costs.push_back(judge.cost(judge.value(trial)));
        const bool complete =
            std::none_of(costs.end() - count, costs.end(), [](double x) { return std::isnan(x); });
        if (complete && (!filter || filter(trial))) trials.push_back(&trial);
        costs.resize(trials.size() * count);
    }
    std::vector<const double*> order(trials.size());
    for (std::size_t k = 0; k < order.size(); ++k) order[k] = &costs[k * count];
    std::ranges::stable_sort(order, [&](const double* a, const double* b) {
        return std::lexicographical_compare(a, a + count, b, b + count);
    });
    // In this order only earlier ones can dominate; with two objectives, the last one kept decides.
    std::vector<const double*> kept;
    std::vector<Entry> front;
    for (const double* candidate : order) {
        const auto last = count == 2 && !kept.empty() ? kept.rbegin() + 1 : kept.rend();
        if (std::any_of(kept.rbegin(), last,
                        [&](const double* one) { return dominates(one, candidate, count); }))
            continue;
        kept.push_back(candidate);
        front.push_back(judges.front().entry(*trials[(candidate - costs.data()) / count]));
    }
    return front;
}

}  // namespace tutti::detail
