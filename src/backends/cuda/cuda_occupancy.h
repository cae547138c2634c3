#pragma once

#include "backends/device.h"

namespace tutti::detail::cuda {

/// The extras `occupancy`, `occupancy_limit`, `waves` and `dynamic_shared_bytes`.
NamedValues occupancy_of(const Launch& planned);

}  // namespace tutti::detail::cuda
