#include "cli/command.h"
#include "worker/compiling/compile_pool.h"

namespace tutti::detail {
namespace {

const Command internal_compile_command{"internal-compile", "", "",
                                       [](Options&) -> Command::Action { return serve_compiles; }};

}  // namespace
}  // namespace tutti::detail
