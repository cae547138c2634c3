#pragma once

#include <stop_token>

#include "worker/device/device_process.h"
#include "worker/task_board.h"

namespace tutti::detail {

/// Has the first task's arrays filled and its host reference run while the first programs compile. If the
/// reference takes longer than they do, a GPU previews trials meanwhile, so that the search need not wait.
/// All tasks stay on the board. A fault ends the head start and is blamed on nobody.
void take_head_start(const Job& job, const DeviceInfo& info, std::uint32_t device, TaskBoard& board,
                     DeviceLink& link, Outbox& outbox, const std::stop_token& stop);

}  // namespace tutti::detail
