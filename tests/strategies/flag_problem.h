#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <tuple>

#include "strategies/strategy.h"

namespace tutti::detail {

/// A made-up program with on/off flags. Each flag that matters multiplies its time, by up to a quarter.
class FlagProblem {
public:
    struct Shape {
        std::size_t flags = 300;
        std::size_t that_matter = 20;
        std::size_t pairs = 0;     ///< That gain only together.
        std::size_t breaking = 0;  ///< Flags with which it fails.
        double noise = 0.01;
        bool is_chained = false;  ///< No two neighbours are both on, which links all flags.
        std::size_t most_on = 0;  ///< 0 for no limit.
    };

    FlagProblem(const Shape& shape, std::uint64_t seed)
        : shape_(shape), random_(seed), space_(space_for(shape)), effects_(shape.flags) {
        // Only every other flag has a part, so that a chain does not change the optimum.
        std::vector<std::size_t> order(shape.flags / 2);
        for (std::size_t k = 0; k < order.size(); ++k) order[k] = 2 * k;
        std::ranges::shuffle(order, random_);
        auto next = order.begin();
        for (std::size_t k = 0; k < shape.that_matter; ++k)
            effects_[*next++] = (k % 2 == 0 ? -0.25 : 0.25) / std::pow(1.0 + static_cast<double>(k), 0.8);
        for (std::size_t k = 0; k < shape.pairs; ++k, next += 2) pairs_.emplace_back(next[0], next[1]);
        breaking_.assign(next, next + static_cast<std::ptrdiff_t>(shape.breaking));
    }

    /// The time of what a strategy finds, without noise and relative to the optimum. It starts from all off.
    double search(const std::string& name, std::size_t evaluations, std::size_t in_flight = 4) {
        const std::unique_ptr<Strategy> strategy =
            make_strategy({name, space_, random_(), evaluations, true});
        std::deque<Index> running{0};
        strategy->claim(0);
        double best_seen = HUGE_VAL;
        double best = HUGE_VAL;
        for (std::size_t done = 0; done < evaluations && !running.empty(); ++done) {
            const Index index = running.front();
            running.pop_front();
            const Cost time = time_of(space_.point(index));
            const double seen = time.value_or(HUGE_VAL) * std::exp(shape_.noise * gauss_(random_));
            if (time && seen < best_seen) std::tie(best_seen, best) = std::pair(seen, *time);
            strategy->tell(index, time ? Cost(seen) : std::nullopt);
            for (const Index next : strategy->ask(in_flight - running.size()).candidates)
                running.push_back(next);
        }
        return best;
    }

    Cost time_of(const Point& point) const {
        for (const std::size_t flag : breaking_) {
            if (point[flag] == 1) return std::nullopt;
        }
        double loss = 0;
        for (std::size_t k = 0; k < point.size(); ++k)
            loss += effects_[k] * point[k] - std::min(effects_[k], 0.0);
        for (const auto& [one, other] : pairs_) loss += point[one] == 1 && point[other] == 1 ? 0 : 0.06;
        return std::exp(loss);
    }

private:
    static Space space_for(const Shape& shape) {
        std::vector<Parameter> parameters;
        std::vector<Expression> restrictions;
        std::string all;
        for (std::size_t k = 0; k < shape.flags; ++k) {
            parameters.push_back({fmt::format("f{}", k), {false, true}});
            if (shape.is_chained && k > 0)
                restrictions.push_back({fmt::format("not (f{} and f{})", k - 1, k)});
            all += fmt::format("f{}, ", k);
        }
        if (shape.most_on > 0) restrictions.push_back({fmt::format("sum([{}]) <= {}", all, shape.most_on)});
        return {parameters, restrictions, {}};
    }

    Shape shape_;
    Random random_;
    std::normal_distribution<double> gauss_;
    Space space_;
    std::vector<double> effects_;
    std::vector<std::pair<std::size_t, std::size_t>> pairs_;
    std::vector<std::size_t> breaking_;
};

}  // namespace tutti::detail
