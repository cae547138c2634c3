#include "backends/factories.h"
#include "backends/host/host_compiler.h"
#include "backends/host/host_device.h"

namespace tutti::detail {
namespace {

const HostTool& host_tool_for(Language language) {
    if (name_of(language) == "c") return c_tool;
    return name_of(language) == "cpp" ? cpp_tool : fortran_tool;
}

}  // namespace

BackendFactories host_factories() {
    return {.list_devices = [] { return std::vector{describe_host()}; },
            .open_device = [](const DeviceInfo&,
                              Language) { return open_host_device(std::make_unique<Accelerator>()); },
            .make_compiler = [](Language language,
                                const std::string&) { return make_host_compiler(host_tool_for(language)); },
            .identify_compilers =
                [](Language language) { return identify_host_compiler(host_tool_for(language)); }};
}

}  // namespace tutti::detail
