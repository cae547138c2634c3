#pragma once

#include "coordinator/plan.h"

// What the coordinator asks of a plan. It does not know what kind of workers answer it.

namespace tutti::detail {

/// Whether each campaign has a baseline, which runs first and joins the final.
inline bool has_baseline(const Plan& plan) { return plan.is_measured; }
/// Whether devices time a drift probe, by which their other times are corrected.
inline bool watches_drift(const Plan& plan) { return plan.is_measured; }
/// Whether a campaign is given up when its first results all fail in one way.
inline bool stops_early(const Plan& plan) { return plan.is_measured; }
/// Whether a winner is verified on many launches before it is crowned.
inline bool audits_winners(const Plan& plan) { return plan.is_measured; }
/// Whether a stored failure could turn out otherwise if it were tried again.
inline bool retries_failures(const Plan& plan) { return plan.is_measured; }
/// Whether devices are told the time to beat, so that they can stop timing a clear loser.
inline bool cuts_losers_short(const Plan& plan) { return plan.is_measured; }
/// Whether a device is skipped if it cannot run the job's sources.
inline bool checks_device_support(const Plan& plan) { return plan.is_measured; }
/// Whether the clock stands still while a strategy thinks, so that waiting for it costs nothing.
inline bool strategy_may_block(const Plan& plan) { return plan.trials_per_device > 0; }

/// When all searches end, on the tuning clock.
inline double search_deadline(const Plan& plan) { return plan.job.search.time_limit.value_or(never); }

}  // namespace tutti::detail
