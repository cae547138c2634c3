#include "backends/gpu/gpu_driver.h"

#include <fmt/core.h>

namespace tutti::detail::gpu {

void Driver::check(Result result, const std::string& action) const {
    if (result == 0) return;
    const std::string message = fmt::format("{} failed: {}", action, error_text(result));
    if (is_fatal(result)) throw DeviceError(Status::crash, message);
    if (result == out_of_memory) throw OutOfMemory(message);
    throw DeviceError(Status::launch_error, message);
}

}  // namespace tutti::detail::gpu
