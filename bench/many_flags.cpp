// How near strategies come to the optimum of made-up programs with hundreds of on/off flags.
// Usage: bench_many_flags [EVALUATIONS [STRATEGY]...]

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "../tests/strategies/flag_problem.h"

int main(int count, char** words) {
    using tutti::detail::FlagProblem;
    const std::size_t evaluations = count > 1 ? std::stoul(words[1]) : 300;
    std::vector<std::string> strategies(words + std::min(count, 2), words + count);
    if (strategies.empty()) strategies = {"auto", "random_sample", "genetic_algorithm", "greedy_ils"};
    const std::vector<std::pair<const char*, FlagProblem::Shape>> problems{
        {"20 of 300 flags matter", {}},          {"100 matter", {.that_matter = 100}},
        {"20, and 5 pairs", {.pairs = 5}},       {"20, and 5% noise", {.noise = 0.05}},
        {"20, and 6 break it", {.breaking = 6}}, {"20, no neighbours both on", {.is_chained = true}},
        {"20, at most 30 on", {.most_on = 30}},  {"20 of 50 flags", {.flags = 50}}};
    fmt::print("Time found over the optimum after {} evaluations: the median of 7 seeds\n{:28}", evaluations,
               "");
    for (const std::string& strategy : strategies) fmt::print("{:>19}", strategy);
    for (const auto& [title, shape] : problems) {
        fmt::print("\n{:28}", title);
        for (const std::string& strategy : strategies) {
            std::vector<double> found(7);
            for (std::size_t seed = 0; seed < found.size(); ++seed)
                found[seed] = FlagProblem(shape, seed).search(strategy, evaluations);
            std::ranges::sort(found);
            fmt::print("{:19.3f}", found[found.size() / 2]);
            std::fflush(stdout);
        }
    }
    fmt::print("\n");
}
