#pragma once

#include <stop_token>

#include "worker/device/device_files.h"
#include "worker/task_board.h"

namespace tutti::detail {

/// Runs one device's tasks, until the worker stops or the device is found sick.
void drive_device(const Job& job, const SealedJob& sealed_job, const Assign& assignment, std::uint32_t device,
                  TaskBoard& board, const ProgramMaker& maker, Outbox& outbox, const std::stop_token& stop);

}  // namespace tutti::detail
