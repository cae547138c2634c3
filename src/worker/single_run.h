#pragma once

#include <stop_token>
#include <vector>

#include "evaluation/request.h"
#include "protocol/messages.h"
#include "space/space.h"
#include "worker/interrupted.h"

namespace tutti::detail {

struct SingleRun {
    DeviceInfo device;
    NamedValues configuration;
    Measurement measurement;
    std::vector<SavedOutput> outputs;
    NamedValues notes;  ///< Those of its profile, if the job asks for one of every configuration.
};

/// `configuration` with the `chosen` values, as the job lists them: 2 typed for a list of floats becomes 2.0.
/// Warns if that is outside the space.
NamedValues choose_configuration(const Job& job, const Space& space, NamedValues configuration,
                                 const NamedValues& chosen);

/// Compiles, verifies and times one configuration on the first device that the filter allows, with no
/// coordinator. Parameters that `chosen` leaves out are the baseline's. Warnings arise on the calling
/// thread. Throws Interrupted if `stop` is triggered.
SingleRun run_single(const Job& job, const NamedValues& constants, const NamedValues& chosen,
                     const DeviceFilter& filter, bool return_outputs, const std::stop_token& stop = {});

}  // namespace tutti::detail
