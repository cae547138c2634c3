#include "report/analysis/effects.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

struct Tally {
    double count = 0;
    double sum = 0;
};

/// Omega squared, which takes off what a parameter with that many values would explain by chance.
double explained_share(const std::vector<Tally>& tallies, double levels, const Tally& all, double squares) {
    const double correction = all.sum * all.sum / all.count;
    const double total = squares - correction;
    double between = -correction;
    for (const Tally& tally : tallies) between += tally.count > 0 ? tally.sum * tally.sum / tally.count : 0;
    if (!(total > 0)) return 0;
    const double chance = all.count > levels ? (total - between) / (all.count - levels) : 0;
    return std::fmin(std::fmax((between - (levels - 1) * chance) / (total + chance), 0), 1);
}

}  // namespace

Series::Series(const Campaign& campaign, const Objective& quantity) : objective(quantity) {
    const Judge judge(campaign, quantity);
    samples.reserve(campaign.trials.size());
    for (const Trial& trial : campaign.trials) {
        const double value = judge.value(trial);
        if (std::isnan(value)) continue;
        samples.push_back({&trial, value});
        low = std::fmin(low, value);
        high = std::fmax(high, value);
    }
}

std::vector<Effect> parameter_effects(const CampaignRecord& campaign, const Series& series) {
    std::vector<std::vector<Tally>> tallies;
    tallies.reserve(campaign.parameters.size());
    for (const Parameter& parameter : campaign.parameters) tallies.emplace_back(parameter.values.size());
    Tally all;
    double squares = 0;
    for (const auto& [trial, value] : series.samples) {
        const double scaled = series.low > 0 ? std::log(value / series.low) : value - series.low;
        all = {all.count + 1, all.sum + scaled};
        squares += scaled * scaled;
        for (std::size_t k = 0; k < tallies.size(); ++k) {
            Tally& tally = tallies[k][trial->point[k]];
            tally = {tally.count + 1, tally.sum + scaled};
        }
    }
    std::vector<Effect> effects;
    for (std::size_t k = 0; k < tallies.size(); ++k) {
        Effect effect{k};
        for (std::uint32_t level = 0; level < tallies[k].size(); ++level) {
            if (tallies[k][level].count > 0) effect.levels.push_back(level);
        }
        if (effect.levels.size() < 2) continue;
        std::ranges::stable_sort(effect.levels, {}, [&](std::uint32_t level) {
            return std::fmin(to_number(campaign.parameters[k].values[level]).value_or(HUGE_VAL), HUGE_VAL);
        });
        effect.share = explained_share(tallies[k], static_cast<double>(effect.levels.size()), all, squares);
        effects.push_back(std::move(effect));
    }
    std::ranges::stable_sort(effects, std::greater<>(), &Effect::share);
    return effects;
}

}  // namespace tutti::detail
