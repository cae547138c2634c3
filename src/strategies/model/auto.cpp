#include "strategies/factories.h"
#include "strategies/model/model_search.h"

namespace tutti::detail {

std::unique_ptr<Strategy> make_auto(const StrategySetup& setup, StrategyOptions& options) {
    return setup.has_budget ? make_model_search(setup, {}) : make_brute_force(setup, options);
}

}  // namespace tutti::detail
