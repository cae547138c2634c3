#pragma once

#include "evaluation/request.h"
#include "protocol/messages.h"

namespace tutti {

struct SingleRun {
    DeviceInfo device;
    NamedValues configuration;
    Measurement measurement;
    std::vector<SavedOutput> outputs;
};

/// Compiles, verifies and times one configuration on the first device that the filter allows, with no
/// coordinator. Parameters that `chosen` leaves out are the baseline's.
SingleRun run_single(const Job& job, const NamedValues& constants, const NamedValues& chosen,
                     const DeviceFilter& filter, bool return_outputs);

}  // namespace tutti
