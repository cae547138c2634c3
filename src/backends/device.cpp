#include "backends/device.h"

#include <fmt/core.h>
#include <sys/utsname.h>

namespace tutti::detail {

void check_argument_count(const std::string& kernel, std::size_t taken, const Launch& launch) {
    if (taken == launch.arguments.size()) return;
    throw DeviceError(Status::launch_error, fmt::format("{} takes {} arguments, but the job passes {}",
                                                        kernel, taken, launch.arguments.size()));
}

std::string host_name() {
    utsname system{};
    if (::uname(&system) != 0) fail_with_errno("cannot read the host's name");
    return system.nodename;
}

}  // namespace tutti::detail
