#include <malloc.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>

#include "backends/compiler.h"
#include "backends/outside_headers.h"
#include "backends/traits.h"
#include "core/process.h"
#include "worker/application/application_builder.h"
#include "worker/compiling/compile_messages.h"
#include "worker/compiling/compile_pool.h"

namespace tutti::detail {
namespace {

/// A compiler frees and asks again for much the same memory with every program; the kernel would clear it
/// each time.
void keep_freed_memory() {
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
    ::mallopt(M_TRIM_THRESHOLD, 512 << 20);
    ::mallopt(M_TOP_PAD, 16 << 20);
}

Binary compile_with(std::unique_ptr<Compiler>& compiler, const Program& program) {
    try {
        if (!compiler && program.language == application_language()) compiler = make_application_builder();
        if (!compiler) compiler = make_compiler(program.language, program.toolchain);
        Binary binary = compiler->compile(program);
        if (!is_host_code(program.language) && !traits_of(program.language).python)
            add_inputs(binary, device_compiler_inputs(program));
        return binary;
    } catch (const std::exception& error) {
        return {.status = Status::compile_error, .message = error.what(), .reusable = false};
    }
}

}  // namespace

int serve_compiles() {
    Channel parent = adopt_parent_channel();
    // Below the device process, yet not so low that another busy program starves a compile into its timeout.
    constexpr int niceness = 5;
    errno = 0;
    if (::nice(niceness) == -1 && errno != 0) fail_with_errno("cannot lower the priority");
    keep_freed_memory();
    std::map<std::pair<Language, std::string>, std::unique_ptr<Compiler>> compilers;
    while (true) {
        Channel::Reply request = parent.receive();
        if (request.state != Channel::State::received) return EXIT_SUCCESS;
        const Program program = program_from(std::move(request.bytes));
        if (!parent.send(bytes_of(compile_with(compilers[{program.language, program.toolchain}], program))))
            return EXIT_SUCCESS;
    }
}

}  // namespace tutti::detail
