#include "cli/command.h"
#include "worker/device/device_probe.h"
#include "worker/device/device_server.h"

namespace tutti::detail {
namespace {

const Command internal_probe_command{"internal-probe", "", "",
                                     [](Options&) { return Command::Action(serve_probe); }};
const Command internal_device_command{"internal-device", "", "",
                                      [](Options&) { return Command::Action(serve_device); }};

}  // namespace
}  // namespace tutti::detail
