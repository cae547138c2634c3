#include "strategies/common/moves.h"
#include "strategies/factories.h"
#include "strategies/model/effect_search.h"
#include "strategies/model/model_search.h"

namespace tutti::detail {

std::unique_ptr<Strategy> make_auto(const StrategySetup& setup, StrategyOptions& options) {
    if (!setup.has_budget && !setup.space.is_vast()) return make_brute_force(setup, options);
    constexpr std::size_t most_axes_for_a_process = 40;
    const bool is_wide = axes_of(setup.space).size() > most_axes_for_a_process;
    return is_wide ? make_effect_search(setup)
                   : make_model_search(setup, {.weighs_effort = setup.saves_time});
}

}  // namespace tutti::detail
