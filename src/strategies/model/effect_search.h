#pragma once

#include <memory>

#include "strategies/strategy.h"

namespace tutti::detail {

/// For spaces of very many parameters, where no two configurations are near enough for a Gaussian process.
/// Each proposal is a leader with the effects of one draw from an EffectModel put to use, and with some of
/// the parameters that seem not to matter changed, so that the model goes on learning about them.
std::unique_ptr<Strategy> make_effect_search(const StrategySetup& setup);

}  // namespace tutti::detail
