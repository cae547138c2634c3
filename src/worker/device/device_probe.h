#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "core/process.h"
#include "protocol/messages.h"

namespace tutti::detail {

/// Finds out what this rank can run and compile. Drivers are loaded in a child, since they start threads and
/// take over signals.
class DeviceProbe {
public:
    /// Without a job it lists the devices of every backend.
    Hello survey(const Job* job, const DeviceFilter& filter, const std::stop_token& stop);

private:
    void survey_for_application(const Job& job, const DeviceFilter& filter, const std::stop_token& stop,
                                Hello& hello);
    std::vector<DeviceInfo> ask(Backend backend, const std::stop_token& stop, Hello& hello);

    std::map<Backend, std::unique_ptr<Child>> kept_probes_;  ///< See BackendTraits::keeps_probe.
};

/// The body of `tutti internal-probe`.
int serve_probe();

}  // namespace tutti::detail
