#include "report/analysis/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/statistics.h"
#include "report/analysis/selection.h"

namespace tutti::detail {
namespace {

/// How far one sample of the campaign may be off, as a fraction.
double sample_noise(const Campaign& campaign) { return 3 * relative_spread(campaign); }

class NoiseTest {
public:
    NoiseTest(const Campaign& a, const Campaign& b, double threshold)
        : a_noise_(sample_noise(a)), b_noise_(sample_noise(b)), threshold_(threshold) {}

    Difference operator()(const Entry& a, const Entry& b) const {
        if (std::max(a.time_ms, b.time_ms) <= (1 + threshold_) * std::min(a.time_ms, b.time_ms)) {
            return {a, b, NoiseVerdict::within_noise};
        }
        const Estimate in_a = range_of(a, a_noise_);
        const Estimate in_b = range_of(b, b_noise_);
        if (std::isnan(in_a.low) || std::isnan(in_b.low)) return {a, b, NoiseVerdict::unknown};
        if (in_a.overlaps(in_b)) return {a, b, NoiseVerdict::within_noise};
        return {a, b, a.time_ms < b.time_ms ? NoiseVerdict::a_faster : NoiseVerdict::b_faster};
    }

private:
    /// A configuration that was cut short borrows the noise of its campaign.
    static Estimate range_of(const Entry& entry, double noise) {
        if (entry.trial->measurement.samples_ms.size() >= samples_to_judge)
            return {.low = entry.low_ms, .high = entry.high_ms};
        return {.low = entry.time_ms * (1 - noise), .high = entry.time_ms * (1 + noise)};
    }

    double a_noise_;
    double b_noise_;
    double threshold_;
};

/// Its most careful measurement in the other campaign, if that has a valid one.
std::optional<Entry> winner_elsewhere(const Standing& home, const Campaign& other) {
    if (home.ranking.leaders.empty()) return std::nullopt;
    const auto point = PointTranslator(home.campaign->info.parameters,
                                       other.info.parameters)(home.ranking.leaders.front().trial->point);
    if (!point) return std::nullopt;
    const Judge judge(other, Objective{});
    for (const std::vector<Trial>* trials :
         {&other.leaders.entries, &other.portability.entries, &other.trials}) {
        if (trials == &other.leaders.entries && !was_timed(other.leaders)) continue;
        const auto found = std::ranges::find(*trials, *point, &Trial::point);
        if (found != trials->end() && !std::isnan(judge.value(*found)))
            return judge.entry(*found, trials != &other.trials);
    }
    return std::nullopt;
}

void keep_largest(std::vector<Difference>& differences, std::size_t count) {
    std::ranges::stable_sort(differences, std::greater<>(), [](const Difference& one) {
        return std::pair(one.verdict != NoiseVerdict::unknown, std::abs(std::log(one.ratio())));
    });
    differences.resize(std::min(differences.size(), count));
}

void compare_searches(const Campaign& a, const Campaign& b, const NoiseTest& test, std::size_t top,
                      Comparison& result) {
    const Judge a_judge(a, Objective{});
    const Judge b_judge(b, Objective{});
    const PointTranslator to_b(a.info.parameters, b.info.parameters);
    const TrialIndex b_trials(b.trials);
    std::vector<double> ratios;
    for (const Trial& in_a : a.trials) {
        const std::optional<Point> point = to_b(in_a.point);
        const Trial* in_b = point ? b_trials.find(*point) : nullptr;
        if (in_b == nullptr || !a_judge.competes(in_a) || !b_judge.competes(*in_b)) continue;
        const bool a_valid = a_judge.value(in_a) > 0;
        const bool b_valid = b_judge.value(*in_b) > 0;
        if (a_valid != b_valid) ++(a_valid ? result.fail_only_in_b : result.fail_only_in_a);
        if (!a_valid || !b_valid) continue;
        const Difference difference = test(a_judge.entry(in_a), b_judge.entry(*in_b));
        ++result.verdicts.at(static_cast<std::size_t>(difference.verdict));
        ratios.push_back(difference.ratio());
        if (difference.verdict != NoiseVerdict::within_noise) result.largest.push_back(difference);
        if (result.largest.size() / 2 > top) keep_largest(result.largest, top);
    }
    keep_largest(result.largest, top);
    if (ratios.empty()) return;
    std::ranges::sort(ratios);
    result.median_ratio = (ratios[(ratios.size() - 1) / 2] + ratios[ratios.size() / 2]) / 2;
}

}  // namespace

std::vector<CampaignPair> pair_campaigns(const Campaigns& a, const Campaigns& b) {
    if (a.size() == 1 && b.size() == 1) return {{a.front(), b.front()}};
    const bool any_model = by_model(a).size() == 1 && by_model(b).size() == 1;
    std::vector<CampaignPair> pairs;
    Campaigns only_in_a;
    Campaigns only_in_b = b;
    for (const Campaign* one : a) {
        const auto partner = std::ranges::find_if(only_in_b, [&](const Campaign* other) {
            return same_problem(one->info, other->info) && (any_model || same_model(one->info, other->info));
        });
        if (partner == only_in_b.end()) {
            only_in_a.push_back(one);
        } else {
            pairs.emplace_back(one, *partner);
            only_in_b.erase(partner);
        }
    }
    if (pairs.empty()) {
        throw InputError("no campaigns correspond; give --device for each side, or --problem. A has:" +
                         campaign_list(a) + "\nB has:" + campaign_list(b));
    }
    if (!only_in_a.empty()) warn("only in A:" + campaign_list(only_in_a));
    if (!only_in_b.empty()) warn("only in B:" + campaign_list(only_in_b));
    return pairs;
}

std::string problem_difference(const CampaignRecord& a, const CampaignRecord& b) {
    std::vector<std::string> parts;
    const auto differs = [&](const std::string& name, const std::string& in_a, const std::string& in_b) {
        parts.push_back(fmt::format("{} is {} in A and {} in B", name, in_a, in_b));
    };
    for (const auto& [name, value] : a.constants) {
        const Value* other = find_value(b.constants, name);
        if (other != nullptr && !same_value(value, *other)) differs(name, to_text(value), to_text(*other));
    }
    if (parts.empty() && !same_problem(a, b)) {
        const auto text = [](const CampaignRecord& one) {
            const std::string size =
                one.problem_size.empty() ? "of unknown size" : "of size " + size_text(one);
            return one.listed_constants.empty() ? size : size + " with " + to_text(problem_of(one));
        };
        differs("the problem", text(a), text(b));
    }
    return printable(joined(parts));
}

Comparison compare(const Campaign& a, const Campaign& b, const ComparisonSettings& settings) {
    Comparison result{{&a, rank(a)}, {&b, rank(b)}};
    const NoiseTest test(a, b, settings.threshold);
    const Entry* a_winner = result.a.ranking.winner();
    const Entry* b_winner = result.b.ranking.winner();
    if (a_winner != nullptr && b_winner != nullptr) result.winners = test(*a_winner, *b_winner);
    result.a_winner_in_b = winner_elsewhere(result.a, b);
    result.b_winner_in_a = winner_elsewhere(result.b, a);
    compare_searches(a, b, test, settings.top, result);
    return result;
}

}  // namespace tutti::detail
