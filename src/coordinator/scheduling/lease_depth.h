#pragma once

#include "coordinator/run_state.h"

namespace tutti {

/// How many trials of this campaign a device should hold.
std::size_t lease_depth(const RunState& run, const CampaignRun& campaign, SeatId seat);

/// Whether a slow compile that starts last would hold up the campaign's end.
bool should_compile_slowest_first(const RunState& run, const CampaignRun& campaign);

}  // namespace tutti
