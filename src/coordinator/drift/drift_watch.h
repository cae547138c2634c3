#pragma once

#include "coordinator/campaign/campaign_run.h"
#include "coordinator/ranks/fleet.h"

namespace tutti::detail {

/// Stores a timing of the campaign's drift probe, and by it flags the device as slow or clears its flag.
void record_drift(Fleet& fleet, CampaignRun& campaign, DeviceIndex device, const Measurement& measurement,
                  double now);

}  // namespace tutti::detail
