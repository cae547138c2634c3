// How long each strategy holds up its caller in a space of 10^12 configurations, in CPU time.
// Usage: bench_strategy_scaling [STRATEGY]...

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <deque>

#include "strategies/strategy.h"

namespace tutti::detail {
namespace {

struct Load {
    const char* name;
    std::size_t stored;
    std::uint32_t prior_sources;
    std::size_t in_flight;
    std::size_t proposals;
};

double cpu_ms() { return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Space huge_space() {
    std::vector<Parameter> parameters(12);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        parameters[i].name = fmt::format("p{}", i);
        for (std::int64_t value = 1; value <= 10; ++value) parameters[i].values.emplace_back(value * 8);
    }
    return {parameters, {}, {}};
}

/// A bowl with ripples that couple neighbouring parameters. Its minimum is 1.
double rippled_bowl(const Point& point) {
    double cost = 1;
    double before = 0;
    for (std::size_t i = 0; i < point.size(); ++i) {
        const double offset = point[i] - static_cast<double>(i * 7 % 10);
        cost += offset * offset / 100 + (1 - std::cos(offset + before)) / 20;
        before = offset;
    }
    return cost;
}

void measure(const std::string& name, const Space& space, const Load& load) {
    const std::unique_ptr<Strategy> strategy =
        make_strategy({name, space, 1, load.stored + load.proposals, true});
    Shuffle others(space.size(), 2);
    const auto other = [&] { return others.next().value_or(0); };
    for (std::size_t i = 0; i < load.stored; ++i) {
        const Index index = other();
        strategy->tell(index, rippled_bowl(space.point(index)));
    }
    for (std::uint32_t i = 0; i < load.prior_sources * 1000; ++i) {
        const Point point = space.point(other());
        strategy->tell_prior(i % load.prior_sources, values_at(space.parameters(), point),
                             rippled_bowl(point));
    }

    std::deque<Index> running;
    double longest_ms = 0;
    double best = HUGE_VAL;
    const double started_ms = cpu_ms();
    for (std::size_t proposed = 0; proposed < load.proposals;) {
        const double before_ms = cpu_ms();
        if (running.size() < load.in_flight) {
            const Proposal proposal = strategy->ask(load.in_flight - running.size());
            running.insert(running.end(), proposal.candidates.begin(), proposal.candidates.end());
            proposed += proposal.candidates.size();
        } else {
            const double cost = rippled_bowl(space.point(running.front()));
            best = std::min(best, cost);
            strategy->tell(running.front(), cost);
            running.pop_front();
        }
        longest_ms = std::max(longest_ms, cpu_ms() - before_ms);
    }
    fmt::print("{:20} {:34} {:15.3f} {:15.1f} {:9.3f}\n", name, load.name,
               (cpu_ms() - started_ms) / static_cast<double>(load.proposals), longest_ms, best);
    std::fflush(stdout);
}

}  // namespace
}  // namespace tutti::detail

int main(int argc, char** argv) {
    std::vector<std::string> names(argv + 1, argv + argc);
    if (names.empty()) names = tutti::detail::strategy_names();
    std::erase(names, "external");
    const tutti::detail::Space space = tutti::detail::huge_space();
    fmt::print("{:20} {:34} {:>15} {:>15} {:>9}\n", "strategy", "load", "ms per proposal", "longest call ms",
               "best cost");
    for (const std::string& name : names) {
        for (const tutti::detail::Load& load :
             {tutti::detail::Load{"220 evaluations", 0, 0, 1, 220},
              tutti::detail::Load{"220, with 16 sources of priors", 0, 16, 1, 220},
              tutti::detail::Load{"10,000, with 1,000 in flight", 0, 0, 1000, 10000},
              tutti::detail::Load{"500 after a million stored", 1000000, 0, 32, 500}}) {
            tutti::detail::measure(name, space, load);
        }
    }
}
