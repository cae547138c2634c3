#pragma once

#include <string>

#include "program/program.h"

namespace tutti::detail {

/// Whether expected outputs come from running the baseline or a reference.
bool computes_expected(const Job& job);
/// The role of the code that gives them.
Role role_computing_expected(const Job& job);
bool needs_support_program(const Job& job, const DeviceInfo& device);

/// The device's toolchain for its kernels, and this machine's for a host reference or verifier.
std::string toolchain_for(const Job& job, Role role, Backend backend, const std::string& device_toolchain);

/// The binary, if it compiled. Without one of these no configuration can be judged, so a failure is an error.
const Binary& require_compiled(const Binary& binary, const Job& job, std::string_view what);

}  // namespace tutti::detail
