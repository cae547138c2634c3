#include "report/analysis/gain.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace tutti::detail {
namespace {

/// The chance that one end of an interval is wrong.
constexpr double tail_risk = 0.025;

/// Factors of a value.
struct Bounds {
    double low = not_measured;
    double high = not_measured;
};

/// The x that a standard normal variable exceeds with this chance.
double normal_deviate(double risk) {
    double deviate = 0;
    while (std::erfc(deviate / std::sqrt(2.0)) / 2 > risk) deviate += 0.01;
    return deviate;
}

/// How many of the lowest samples may be passed over, if the true median is to lie below the next one with at
/// most this chance. Nothing if even the lowest is too likely to lie above it.
std::optional<std::size_t> samples_to_pass(std::size_t count, double risk) {
    const auto total = static_cast<double>(count);
    double log_term = -total * std::log(2.0);
    double chance = 0;
    std::optional<std::size_t> passed;
    for (std::size_t below = 0; below < count; ++below) {
        chance += std::exp(log_term);
        if (chance > risk) break;
        passed = below;
        log_term += std::log(static_cast<double>(count - below) / static_cast<double>(below + 1));
    }
    return passed;
}

/// Where the entry's true time lies. Samples that are too few to tell borrow the campaign's spread.
Bounds time_bounds(const Campaign& campaign, const Entry& entry, double risk) {
    const Measurement& measured = entry.trial->measurement;
    std::vector<float> samples = measured.samples_ms;
    if (samples.empty() || !(measured.time_ms > 0)) return {};
    std::ranges::sort(samples);
    const std::optional<std::size_t> passed = samples_to_pass(samples.size(), risk);
    const Bounds own{std::min(1.0, samples[passed.value_or(0)] / measured.time_ms),
                     std::max(1.0, samples[samples.size() - 1 - passed.value_or(0)] / measured.time_ms)};
    if (passed) return own;
    constexpr double median_against_mean = 1.2533;
    const double error = median_against_mean * relative_spread(campaign) / std::sqrt(samples.size());
    if (std::isnan(error)) return {};
    const double margin = 1 + normal_deviate(risk) * error;
    return {std::min(own.low, 1 / margin), std::max(own.high, margin)};
}

/// The spread, in logarithms, of how the finalists' times changed from the search to the final. Samples
/// cannot show what lasts for a whole measurement, such as where the code was loaded; this does. 0 if it is
/// unknown.
double spread_between_measurements(const Campaign& campaign, const Judge& judge) {
    constexpr std::size_t fewest = 3;
    std::vector<float> changes;
    for (const Trial& entry : campaign.leaders.entries) {
        const auto row = std::ranges::find(campaign.trials, entry.point, &Trial::point);
        if (row == campaign.trials.end() || entry.measurement.status != Status::ok) continue;
        const double change = std::log(entry.measurement.time_ms / judge.entry(*row).time_ms);
        if (std::isfinite(change)) changes.push_back(static_cast<float>(change));
    }
    return changes.size() < fewest ? 0 : estimate(changes).spread;
}

/// The gain as the search measured it, apart from the final. NaN if the two are tied there, or lack a row.
double gain_in_search(const Campaign& campaign, const Judge& judge, const Entry& winner,
                      const Entry& baseline) {
    const auto won = std::ranges::find(campaign.trials, winner.trial->point, &Trial::point);
    const auto base = std::ranges::find(campaign.trials, baseline.trial->point, &Trial::point);
    if (won == campaign.trials.end() || base == campaign.trials.end()) return not_measured;
    const Entry a = judge.entry(*won);
    const Entry b = judge.entry(*base);
    return judge.tied(a, b) ? not_measured : judge.ratio(a.value, b.value);
}

/// Whether the quantity has no noise: it is a count, or it stayed the same when the time was measured again.
bool is_noiseless(const Campaign& campaign, const std::string& name) {
    if (name == "registers" || name == "spill_bytes" || name == "shared_bytes") return true;
    bool has_repeated = false;
    for (const Trial& entry : campaign.leaders.entries) {
        const auto row = std::ranges::find(campaign.trials, entry.point, &Trial::point);
        if (row == campaign.trials.end() || entry.measurement.status != Status::ok) continue;
        if (row->measurement.time_ms == entry.measurement.time_ms) continue;
        if (quantity(campaign.info, *row, name) != quantity(campaign.info, entry, name)) return false;
        has_repeated = true;
    }
    return has_repeated;
}

Gain::Verdict verdict_on(const Gain& gain) {
    if (std::abs(gain.ratio - 1) < least_difference) return Gain::Verdict::none;
    if (std::isnan(gain.low) || std::isnan(gain.high)) return Gain::Verdict::unknown;
    if (gain.low > 1) return Gain::Verdict::better;
    return gain.high < 1 ? Gain::Verdict::worse : Gain::Verdict::none;
}

}  // namespace

double relative_spread(const Campaign& campaign) {
    constexpr std::size_t enough = 1000;
    std::vector<double> spreads;
    for (const std::vector<Trial>* trials : {&campaign.leaders.entries, &campaign.trials}) {
        for (std::size_t k = 0; k < trials->size() && spreads.size() < enough; ++k) {
            const std::vector<float>& samples = (*trials)[k].measurement.samples_ms;
            if (samples.size() < samples_to_judge) continue;
            const Estimate time = estimate(samples);
            if (time.median > 0) spreads.push_back(time.spread / time.median);
        }
    }
    std::ranges::sort(spreads);
    return spreads.empty() ? not_measured : spreads[spreads.size() * 9 / 10];
}

Gain gain_of(const Campaign& campaign, const Objective& objective, const Entry& winner, const Entry& baseline,
             std::size_t rivals) {
    const Judge judge(campaign, objective);
    const double ratio = judge.ratio(winner.value, baseline.value);
    if (winner.trial->point == baseline.trial->point) return {ratio, ratio, ratio, Gain::Verdict::none};
    if (std::isnan(ratio)) return {};
    if (is_noiseless(campaign, objective.name)) {
        if (ratio == 1) return {1, 1, 1, Gain::Verdict::none};
        return {ratio, ratio, ratio, ratio > 1 ? Gain::Verdict::better : Gain::Verdict::worse};
    }
    Gain gain{ratio};
    // Energy and power are read once, so the samples say nothing of their noise.
    if (objective.name != "energy_j" && objective.name != "power_w") {
        const double picks = static_cast<double>(std::max<std::size_t>(rivals, 1));
        const Bounds won = time_bounds(campaign, winner, tail_risk / picks);
        const Bounds base = time_bounds(campaign, baseline, tail_risk);
        const double lasting =
            std::exp(normal_deviate(tail_risk / picks) * spread_between_measurements(campaign, judge));
        // A busy search scatters widely, but cannot cast doubt on as much of the gain as it found itself.
        const double confirmed =
            winner.retimed ? gain_in_search(campaign, judge, winner, baseline) : not_measured;
        gain.low = std::min(ratio * base.low / won.high, std::fmax(ratio / lasting, confirmed));
        gain.high = ratio * std::max(base.high / won.low, lasting);
    }
    gain.verdict = judge.tied(winner, baseline) ? Gain::Verdict::none : verdict_on(gain);
    return gain;
}

}  // namespace tutti::detail
