#pragma once

#include "coordinator/run_state.h"

namespace tutti {

/// Stores a timing of the campaign's reference configuration, and flags or clears the device.
void record_drift(RunState& run, CampaignRun& campaign, SeatId seat, const Measurement& measurement);

}  // namespace tutti
