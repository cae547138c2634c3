#pragma once

#include "worker/task_board.h"

namespace tutti::detail {

/// Whatever passes an audit is about to be crowned, so the results keep its program. Does nothing for other
/// tasks.
void send_audited_program(const Job& job, const DeviceInfo& device, const ReadyTask& ready,
                          const Measurement& measurement, const ProgramMaker& maker, Outbox& outbox);

}  // namespace tutti::detail
