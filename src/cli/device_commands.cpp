#include "cli/command.h"
#include "worker/device/device_probe.h"
#include "worker/device/device_server.h"
#include "worker/device/sanitizer.h"

namespace tutti::detail {
namespace {

const Command internal_probe_command{"internal-probe", "", "",
                                     [](Options&) { return Command::Action(serve_probe); }};
const Command internal_device_command{"internal-device", "", "",
                                      [](Options&) { return Command::Action(serve_device); }};
const Command internal_launch_command{"internal-launch", "", "",
                                      [](Options&) { return Command::Action(serve_bare_launch); }};

}  // namespace
}  // namespace tutti::detail
