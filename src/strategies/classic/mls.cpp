#include <algorithm>
#include <sstream>

#include "core/error.h"
#include "strategies/classic/local_search.h"
#include "strategies/factories.h"

// Multi-start local search. Its three names differ only in their defaults.

namespace tutti::detail {
namespace {

class MultiStart final : public LaneSearch {
public:
    MultiStart(const StrategySetup& setup, StrategyOptions& options, bool restart, bool randomize)
        : LaneSearch(setup), climb_(read_climb(space(), options, restart)) {
        const std::string order = options.text("order", "");
        put_first(order, options);
        climb_.randomize = options.flag("randomize", randomize && order.empty());
        if (climb_.randomize && !order.empty())
            options.reject("order", "has no effect with randomize = true");
    }

private:
    Task run() override {
        const Scored start = co_await evaluate(starting_point());
        co_return co_await climb(*this, start, climb_);
    }

    void put_first(std::string list, const StrategyOptions& options) {
        std::vector<std::string> names;
        for (const Parameter& parameter : space().parameters()) names.push_back(parameter.name);
        std::ranges::replace(list, ',', ' ');
        std::istringstream words(list);
        auto unordered = climb_.order.begin();
        for (std::string name; words >> name;) {
            const auto axis = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
            if (axis == names.size())
                options.reject("order", "names no parameter with '" + name + "'" + suggest(name, names));
            const auto place = std::find(unordered, climb_.order.end(), axis);
            if (place != climb_.order.end()) std::rotate(unordered++, place, std::next(place));
        }
    }

    Climb climb_;
};

}  // namespace

std::unique_ptr<Strategy> make_mls(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<MultiStart>(setup, options, /*restart=*/false, /*randomize=*/true);
}

std::unique_ptr<Strategy> make_greedy_mls(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<MultiStart>(setup, options, /*restart=*/true, /*randomize=*/true);
}

std::unique_ptr<Strategy> make_ordered_greedy_mls(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<MultiStart>(setup, options, /*restart=*/true, /*randomize=*/false);
}

}  // namespace tutti::detail
