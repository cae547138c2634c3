#include "strategies/contest.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <future>
#include <map>
#include <stdexcept>

#include "core/error.h"
#include "strategies/history.h"

namespace tutti {
namespace {

struct TimedTrial {
    Index index;
    double finished_s;
};
using Trace = std::vector<TimedTrial>;  ///< In the order of proposal.

double thread_cpu_ms() {
    timespec now{};
    if (::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) != 0) fail_with_errno("cannot read the CPU time");
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

std::unique_ptr<Strategy> enter(StrategySetup setup, const KnownSpace& known, std::uint64_t seed,
                                std::uint64_t evaluations) {
    setup.space = known.space;
    setup.seed = seed;
    setup.evaluations = std::min(evaluations, known.space.size());
    setup.has_budget = true;
    setup.may_block = true;
    return make_strategy(setup);
}

/// Keeps `in_flight` trials running, each for as long as it really took, until both limits are reached.
Trace play(Strategy& strategy, const KnownSpace& known, std::size_t in_flight, std::uint64_t evaluations,
           double seconds) {
    Trace trace;
    std::multimap<double, Index> running;
    double now = 0;
    while (trace.size() < evaluations || now < seconds) {
        if (running.size() < in_flight) {
            const Proposal proposal = strategy.ask(in_flight - running.size());
            for (const Index index : proposal.candidates) {
                trace.push_back({index, now + known.seconds[index]});
                running.emplace(trace.back().finished_s, index);
            }
            if (proposal.done) break;
            if (!proposal.candidates.empty()) continue;
        }
        if (running.empty()) throw std::logic_error("a strategy waits although no trial is in flight");
        const auto finished = running.extract(running.begin());
        now = finished.key();
        strategy.tell(finished.mapped(), known.times[finished.mapped()]);
    }
    return trace;
}

Showing judge(const Contest& contest, const KnownSpace& known, const Trace& trace) {
    const double optimum = comparable(std::ranges::min(known.times, {}, comparable));
    const auto score_within = [&](std::uint64_t evaluations, double seconds) {
        double best = failed_cost;
        for (std::size_t i = 0; i < std::min<std::uint64_t>(evaluations, trace.size()); ++i) {
            if (trace[i].finished_s <= seconds)
                best = std::min(best, comparable(known.times[trace[i].index]));
        }
        return optimum / best;
    };
    Showing showing;
    for (const std::uint64_t count : contest.at_evaluations)
        showing.scores.push_back(score_within(count, HUGE_VAL));
    for (const double seconds : contest.at_seconds)
        showing.scores.push_back(score_within(trace.size(), seconds));
    for (std::size_t i = 0; i < std::min<std::uint64_t>(contest.at_evaluations.back(), trace.size()); ++i) {
        showing.seconds = std::max(showing.seconds, trace[i].finished_s);
    }
    return showing;
}

using PriorResults = std::vector<std::pair<NamedValues, Cost>>;

PriorResults tuned_prior(const Contest& contest, const KnownSpace& known, Random& random) {
    const std::unique_ptr<Strategy> tuner = enter({"auto", known.space}, known, random(), contest.prior_size);
    const Trace trace = play(*tuner, known, 1, contest.prior_size, 0);
    Trace lenders = trace;  // Of the times.
    if (contest.prior == Contest::Prior::shuffled) std::ranges::shuffle(lenders, random);
    PriorResults prior;
    for (std::size_t i = 0; i < trace.size(); ++i) {
        prior.emplace_back(values_at(known.space.parameters(), known.space.point(trace[i].index)),
                           known.times[lenders[i].index]);
    }
    return prior;
}

using Showings = std::vector<std::vector<Showing>>;

Showings run_seed(const Contest& contest, const std::vector<KnownSpace>& spaces, std::uint64_t seed) {
    Random random(seed);
    std::vector<PriorResults> priors(spaces.size());
    for (std::size_t s = 0; s < spaces.size() && contest.prior != Contest::Prior::none; ++s) {
        priors[s] = tuned_prior(contest, spaces[s], random);
    }
    const std::uint64_t evaluations = contest.at_evaluations.back();
    const double seconds = contest.at_seconds.empty() ? 0 : contest.at_seconds.back();
    Showings showings(contest.entrants.size());
    for (std::size_t e = 0; e < contest.entrants.size(); ++e) {
        for (const KnownSpace& known : spaces) {
            const double started_ms = thread_cpu_ms();
            const std::unique_ptr<Strategy> strategy = enter(contest.entrants[e], known, seed, evaluations);
            for (std::uint32_t source = 0; source < spaces.size(); ++source) {
                if (&spaces[source] == &known || spaces[source].kernel != known.kernel) continue;
                for (const auto& [configuration, cost] : priors[source])
                    strategy->tell_prior(source, configuration, cost);
            }
            const Trace trace = play(*strategy, known, contest.in_flight, evaluations, seconds);
            const double spent_ms = thread_cpu_ms() - started_ms;
            showings[e].push_back(judge(contest, known, trace));
            showings[e].back().ms_per_proposal =
                spent_ms / static_cast<double>(std::max<std::size_t>(trace.size(), 1));
        }
    }
    return showings;
}

}  // namespace

void Showing::add(const Showing& other, double weight) {
    scores.resize(other.scores.size());
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] += weight * other.scores[i];
    seconds += weight * other.seconds;
    ms_per_proposal += weight * other.ms_per_proposal;
}

Showings run_contest(const Contest& contest, const std::vector<KnownSpace>& spaces) {
    // A bad name or option is reported before any long run.
    for (const StrategySetup& entrant : contest.entrants) enter(entrant, spaces.front(), 1, 1);

    std::vector<Showings> by_seed(contest.seeds);
    std::atomic<std::uint64_t> next = 0;
    const auto work = [&] {
        for (std::uint64_t i = next++; i < contest.seeds; i = next++)
            by_seed[i] = run_seed(contest, spaces, contest.first_seed + i);
    };
    std::vector<std::future<void>> threads;
    while (threads.size() < std::min<std::uint64_t>(contest.threads, contest.seeds))
        threads.push_back(std::async(std::launch::async, work));
    for (std::future<void>& thread : threads) thread.get();

    Showings means(contest.entrants.size(), std::vector<Showing>(spaces.size()));
    for (const Showings& showings : by_seed) {
        for (std::size_t e = 0; e < means.size(); ++e) {
            for (std::size_t s = 0; s < spaces.size(); ++s)
                means[e][s].add(showings[e][s], 1 / static_cast<double>(contest.seeds));
        }
    }
    return means;
}

}  // namespace tutti
