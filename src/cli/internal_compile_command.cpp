#include "cli/command.h"
#include "worker/compile_pool.h"

namespace tutti {
namespace {

const Command internal_compile_command{"internal-compile", "", "",
                                       [](Options&) -> Command::Action { return serve_compiles; }};

}  // namespace
}  // namespace tutti
