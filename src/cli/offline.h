#pragma once

#include <string>
#include <vector>

#include "job/job.h"
#include "space/space.h"

// What the commands that work without a device share.

namespace tutti::detail {

/// The job's backends, the preferred one first; or only the one that `--backend` names.
std::vector<Backend> chosen_backends(const Job& job, const std::string& name);

/// Those to which `--arch` means something: "CUDA".
std::string titles_with_architectures();
/// Their generic devices' architectures: "sm_90".
std::string default_architectures();

/// Whether the backend has this architecture. Throws InputError if no backend does.
bool has_architecture(Backend backend, const std::string& architecture);

/// generic_device, with the architecture that `--arch` names, if any.
DeviceModel offline_device(Backend backend, const std::string& architecture);

/// The space within the device's launch limits. Refuses an empty one.
Space usable_space(const Job& job, const NamedValues& constants, const DeviceModel& device);

}  // namespace tutti::detail
