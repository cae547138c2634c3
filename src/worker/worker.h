#pragma once

#include <memory>

#include "protocol/messages.h"

namespace tutti::detail {

/// The worker that compiles and runs real kernels. The outbox outlives it.
std::unique_ptr<Worker> start_worker(Rank rank, DeviceFilter filter, Outbox& outbox);

}  // namespace tutti::detail
