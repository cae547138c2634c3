#include "strategies/strategy.h"

#include <array>

#include "core/error.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

struct NamedFactory {
    const char* name;
    StrategyFactory* make;
};

constexpr std::array factories{
    NamedFactory{"auto", make_auto},
    NamedFactory{"brute_force", make_brute_force},
    NamedFactory{"random_sample", make_random_sample},
    NamedFactory{"genetic_algorithm", make_genetic_algorithm},
    NamedFactory{"diff_evo", make_diff_evo},
    NamedFactory{"pso", make_pso},
    NamedFactory{"firefly_algorithm", make_firefly_algorithm},
    NamedFactory{"simulated_annealing", make_simulated_annealing},
    NamedFactory{"dual_annealing", make_dual_annealing},
    NamedFactory{"basinhopping", make_basinhopping},
    NamedFactory{"minimize", make_minimize},
    NamedFactory{"greedy_ils", make_greedy_ils},
    NamedFactory{"greedy_mls", make_greedy_mls},
    NamedFactory{"ordered_greedy_mls", make_ordered_greedy_mls},
    NamedFactory{"mls", make_mls},
    NamedFactory{"bayes_opt", make_bayes_opt},
    NamedFactory{"external", make_external},
};

}  // namespace

std::unique_ptr<Strategy> make_strategy(const StrategySetup& setup) {
    for (const auto& [name, make] : factories) {
        if (setup.name != name) continue;
        StrategyOptions options(setup);
        std::unique_ptr<Strategy> strategy = make(setup, options);
        options.reject_unknown();
        return strategy;
    }
    fail_at(setup.origin, "unknown strategy '" + setup.name + "'" + suggest(setup.name, strategy_names()));
}

std::vector<std::string> strategy_names() {
    std::vector<std::string> names;
    names.reserve(factories.size());
    for (const NamedFactory& factory : factories) names.emplace_back(factory.name);
    return names;
}

}  // namespace tutti::detail
