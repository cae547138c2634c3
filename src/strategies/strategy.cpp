#include "strategies/strategy.h"

#include <array>

#include "core/error.h"
#include "strategies/factories.h"

namespace tutti {
namespace {

std::unique_ptr<Strategy> make_auto(const StrategySetup& setup, StrategyOptions& options) {
    return setup.has_budget ? make_random_sample(setup, options) : make_brute_force(setup, options);
}

struct NamedFactory {
    const char* name;
    StrategyFactory* make;
};

constexpr std::array factories{
    NamedFactory{"auto", make_auto},
    NamedFactory{"brute_force", make_brute_force},
    NamedFactory{"random_sample", make_random_sample},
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

}  // namespace tutti
