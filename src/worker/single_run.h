#pragma once

#include <stop_token>
#include <vector>

#include "evaluation/request.h"
#include "protocol/messages.h"
#include "worker/interrupted.h"

namespace tutti::detail {

struct SingleRun {
    DeviceInfo device;
    NamedValues configuration;
    Measurement measurement;
    std::vector<SavedOutput> outputs;
};

/// Compiles, verifies and times one configuration on the first device that the filter allows, with no
/// coordinator. Parameters that `chosen` leaves out are the baseline's. Warnings arise on the calling
/// thread. Throws Interrupted if `stop` is triggered.
SingleRun run_single(const Job& job, const NamedValues& constants, const NamedValues& chosen,
                     const DeviceFilter& filter, bool return_outputs, const std::stop_token& stop = {});

}  // namespace tutti::detail
