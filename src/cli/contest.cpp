#include "cli/contest.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <future>

#include "core/error.h"

namespace tutti::detail {
namespace {

double thread_cpu_ms() {
    timespec now{};
    if (::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) != 0) fail_with_errno("cannot read the CPU time");
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

/// Infinite if none of the first `count` trials gave a time within `seconds`.
double best_contest_ms(const std::vector<Trial>& trials, std::uint64_t count, double seconds) {
    double best = HUGE_VAL;
    for (std::size_t i = 0; i < std::min<std::uint64_t>(count, trials.size()); ++i) {
        const Measurement& measured = trials[i].measurement;
        if (measured.status != Status::ok || trials[i].finished_s > seconds) continue;
        if (measured.time_ms > 0) best = std::min(best, measured.time_ms / trials[i].drift);
    }
    return best;
}

double median_trial_seconds(const std::vector<Trial>& trials) {
    std::vector<double> spent_ms;
    for (const Trial& trial : trials) {
        const Phases& phases = trial.measurement.phases;
        const double sum = phases.compile_ms + phases.setup_ms + phases.verify_ms + phases.benchmark_ms;
        spent_ms.push_back(std::max({1e-3, sum, trial.measurement.time_ms}));
    }
    std::ranges::sort(spent_ms);
    return spent_ms[spent_ms.size() / 2] / 1e3;
}

ContestResult score_contest_run(const Contest& contest, const ContestTable& table,
                                const std::vector<Trial>& trials) {
    ContestResult result;
    for (const std::uint64_t count : contest.at_evaluations) {
        result.scores.push_back(table.optimum_ms / best_contest_ms(trials, count, HUGE_VAL));
    }
    for (const double seconds : contest.at_seconds) {
        result.scores.push_back(table.optimum_ms / best_contest_ms(trials, trials.size(), seconds));
    }
    result.seconds = trials.empty() ? 0 : trials.back().finished_s;
    return result;
}

std::shared_ptr<const Results> contest_prior_from(const Contest& contest, const ContestTable& table,
                                                  Random& random) {
    const auto prior = std::make_shared<Results>(
        table.replay.simulate({.seed = random(), .max_evaluations = contest.prior_size}));
    std::vector<Trial>& trials = prior->campaigns.at(0).trials;
    for (std::size_t i = 1; i < trials.size() && contest.prior == Contest::Prior::shuffled; ++i) {
        std::swap(trials[i].point, trials[std::uniform_int_distribution<std::size_t>(0, i)(random)].point);
    }
    return prior;
}

ContestResults run_contest_seed(const Contest& contest, const std::vector<ContestTable>& tables,
                                std::uint64_t seed) {
    Random random(seed);
    std::vector<std::vector<std::shared_ptr<const Results>>> priors(tables.size());
    for (std::size_t from = 0; from < tables.size() && contest.prior != Contest::Prior::none; ++from) {
        const std::shared_ptr<const Results> prior = contest_prior_from(contest, tables[from], random);
        for (std::size_t to = 0; to < tables.size(); ++to) {
            if (to != from && tables[to].kernel == tables[from].kernel) priors[to].push_back(prior);
        }
    }
    ContestResults grid;
    for (SearchSettings search : contest.searches) {
        // What a user's own strategy logs is shown. Other warnings would come again for every seed and table.
        const WarningScope warnings([&](std::string_view message) {
            if (search.strategy == "external") fmt::print(stderr, "{}\n", message);
        });
        search.seed = seed;
        search.max_evaluations = contest.at_evaluations.back();
        std::vector<ContestResult>& row = grid.emplace_back();
        for (std::size_t t = 0; t < tables.size(); ++t) {
            const double started_ms = thread_cpu_ms();
            const Results results = tables[t].replay.simulate(search, priors[t], contest.in_flight);
            const std::vector<Trial>& trials = results.campaigns.at(0).trials;
            row.push_back(score_contest_run(contest, tables[t], trials));
            row.back().ms_per_proposal =
                (thread_cpu_ms() - started_ms) / std::max(static_cast<double>(trials.size()), 1.0);
        }
    }
    return grid;
}

}  // namespace

ContestTable::ContestTable(std::string table_name, const std::string& path, const Results& one_campaign)
    : name(std::move(table_name)),
      kernel(one_campaign.job.kernel_name),
      replay(one_campaign, path),
      size(one_campaign.campaigns.front().trials.size()),
      optimum_ms(best_contest_ms(one_campaign.campaigns.front().trials, size, HUGE_VAL)),
      typical_seconds(median_trial_seconds(one_campaign.campaigns.front().trials)) {
    if (!std::isfinite(optimum_ms)) fail_at({path}, "table " + name + " has no valid time to score against");
}

void ContestResult::add(const ContestResult& other, double weight) {
    scores.resize(other.scores.size());
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] += weight * other.scores[i];
    seconds += weight * other.seconds;
    ms_per_proposal += weight * other.ms_per_proposal;
}

ContestResults run_contest(const Contest& contest, const std::vector<ContestTable>& tables) {
    std::vector<ContestResults> by_seed(contest.seeds);
    std::atomic<std::uint64_t> next = 0;
    const auto work = [&] {
        for (std::uint64_t i = next++; i < contest.seeds; i = next++) {
            by_seed[i] = run_contest_seed(contest, tables, contest.first_seed + i);
        }
    };
    std::vector<std::future<void>> threads(std::min<std::uint64_t>(contest.threads, contest.seeds));
    for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
    for (std::future<void>& thread : threads) thread.get();

    ContestResults means(contest.searches.size(), std::vector<ContestResult>(tables.size()));
    for (const ContestResults& grid : by_seed) {
        for (std::size_t e = 0; e < means.size(); ++e) {
            for (std::size_t t = 0; t < tables.size(); ++t)
                means[e][t].add(grid[e][t], 1 / static_cast<double>(contest.seeds));
        }
    }
    return means;
}

}  // namespace tutti::detail
