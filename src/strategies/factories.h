#pragma once

#include <memory>

#include "strategies/options.h"
#include "strategies/strategy.h"

namespace tutti {

using StrategyFactory = std::unique_ptr<Strategy>(const StrategySetup&, StrategyOptions&);

/// Each is defined in the file of its name.
StrategyFactory make_brute_force, make_random_sample;

}  // namespace tutti
