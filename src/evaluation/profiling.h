#pragma once

#include "evaluation/workload_supply.h"

namespace tutti::detail {

/// The extras of each configuration that the time allows, and a note if counters are missing. A configuration
/// has run well before, so any DeviceError is thrown.
Outcome profile(DeviceContext& context, WorkloadSupply& supply, const Request& request);

}  // namespace tutti::detail
