#pragma once

#include <memory>

#include "strategies/common/options.h"
#include "strategies/strategy.h"

namespace tutti::detail {

using StrategyFactory = std::unique_ptr<Strategy>(const StrategySetup&, StrategyOptions&);

StrategyFactory make_auto;
StrategyFactory make_brute_force;
StrategyFactory make_random_sample;
StrategyFactory make_genetic_algorithm;
StrategyFactory make_diff_evo;
StrategyFactory make_pso;
StrategyFactory make_firefly_algorithm;
StrategyFactory make_simulated_annealing;
StrategyFactory make_dual_annealing;
StrategyFactory make_basinhopping;
StrategyFactory make_minimize;
StrategyFactory make_greedy_ils;
StrategyFactory make_greedy_mls;
StrategyFactory make_ordered_greedy_mls;
StrategyFactory make_mls;
StrategyFactory make_bayes_opt;
StrategyFactory make_external;

}  // namespace tutti::detail
