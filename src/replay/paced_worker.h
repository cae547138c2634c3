#pragma once

#include <memory>

#include "replay/model_worker.h"

namespace tutti::detail {

/// A ModelWorker on a thread of its own, whose durations pass in real time.
std::unique_ptr<Worker> start_paced_worker(Rank rank, MachineFor machine_for, Outbox& outbox);

}  // namespace tutti::detail
