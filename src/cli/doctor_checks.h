#pragma once

#include <memory>
#include <string>

#include "protocol/messages.h"

namespace tutti::detail {

/// A worker that examines its machine. It answers Welcome with a Hello of its devices, and Assign with a
/// second Hello, whose notes say what works and whose warnings are the faults, each with its mend. Rank 0
/// holds the writer's lock on `locked_results` meanwhile.
std::unique_ptr<Worker> start_examiner(DeviceFilter filter, std::string locked_results, bool is_thorough,
                                       Outbox& outbox);

}  // namespace tutti::detail
