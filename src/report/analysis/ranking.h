#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "store/outside_rows.h"
#include "store/results.h"

// The one place that crowns. Everything here points into the campaign that it was given.

namespace tutti::detail {

/// Empty lets everything pass.
using TrialFilter = std::function<bool(const Trial&)>;

/// One valid configuration, as measured once: in the search or in a final.
struct Entry {
    const Trial* trial = nullptr;
    double value = not_measured;    ///< Of the objective.
    double time_ms = not_measured;  ///< In the search, corrected for the device's drift.
    double low_ms = not_measured;   ///< A 95% interval for the time; NaN below two samples.
    double high_ms = not_measured;
    bool retimed = false;  ///< Measured in a final.
};

enum class Basis : std::uint8_t {
    final,       ///< Re-timed side by side.
    recorded,    ///< Replayed or imported, so there is nothing to re-time.
    provisional  ///< From the search alone.
};
std::string_view name_of(Basis basis);

struct Query {
    std::optional<Objective> objective;  ///< Default: the campaign's first.
    TrialFilter filter;
    std::size_t top = 1;
};

/// How many times better than the baseline the winner is.
struct Gain {
    enum class Verdict : std::uint8_t {
        unknown,  ///< There is no baseline, no ratio, or nothing to tell the noise by.
        none,     ///< The baseline won, or is tied with the winner.
        better,
        worse  ///< As when a filter leaves the baseline out.
    };
    double ratio = not_measured;
    double low = not_measured;  ///< A 95% interval; NaN if the noise is unknown.
    double high = not_measured;
    Verdict verdict = Verdict::unknown;
};

struct Ranking {
    Objective objective;
    Basis basis = Basis::provisional;
    std::vector<Entry> leaders;     ///< The best `top`: finalists, then the search's runners-up.
    std::vector<Entry> tied;        ///< Others that the noise cannot tell from the winner.
    std::optional<Entry> baseline;  ///< Measured as the winner was, where possible.
    Gain gain;

    const Entry* winner() const { return leaders.empty() ? nullptr : &leaders.front(); }
    double best_time_ms() const { return leaders.empty() ? not_measured : leaders.front().time_ms; }
};

Ranking rank(const Campaign& campaign, const Query& query = {});

/// The configurations that no other beats in every objective, by the first. Empty for a single objective.
std::vector<Entry> pareto_front(const Campaign& campaign, const TrialFilter& filter = {});

/// Decides which trials compete, and with which value.
class Judge {
public:
    Judge(const Campaign& campaign, Objective objective);

    /// False for an estimate, and for a row outside the current space.
    bool competes(const Trial& trial) const { return !trial.measurement.estimate && !is_outside_(trial); }
    /// NaN for a trial that does not compete, failed here or in any final, however old, or lacks the
    /// quantity.
    double value(const Trial& trial, bool retimed = false) const;
    /// The value with a sign that makes less better.
    double cost(double value) const { return objective_.maximize ? -value : value; }
    /// How many times better `value` is than `other`; NaN unless they are equal or both positive.
    double ratio(double value, double other) const;
    Entry entry(const Trial& trial, bool retimed = false) const;
    /// Whether timing noise can explain the difference between the two.
    bool tied(const Entry& a, const Entry& b) const;

private:
    double raw_value(const Trial& trial, bool retimed) const;

    const CampaignRecord& campaign_;
    Objective objective_;
    bool by_time_;
    OutsideRows is_outside_;
    std::unordered_set<Point, PointHash> barred_;
};

Objective first_objective(const CampaignRecord& campaign);

}  // namespace tutti::detail
