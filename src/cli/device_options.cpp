#include "cli/device_options.h"

#include <fmt/core.h>

#include "backends/traits.h"

namespace tutti::detail {

void add_device_options(Options& options, Devices& devices) {
    options.add("--backend", &devices.backend,
                backend_choices() + "; default: the job's first that has a device");
    options.add("--platform", &devices.platform,
                fmt::format("Only {} platforms with this in their name",
                            backend_titles(&BackendTraits::has_platforms)));
    options.add("--device", &devices.device,
                "Only the device with this number, or those with this in their name");
    options.add("--compile-only", &devices.compile_only,
                "This rank drives no device, and compiles for the others");
}

}  // namespace tutti::detail
