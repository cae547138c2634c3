#include "worker/compiling/compile_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <sstream>

#include "backends/device.h"
#include "backends/support_program.h"
#include "backends/traits.h"

namespace tutti::detail {
namespace {

bool has_any_phrase(const std::string& text, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](auto phrase) { return text.find(phrase) != std::string::npos; });
}

/// As in "k.c:3:1" and "k.cu(3)".
bool has_line_number(const std::string& line) {
    for (std::size_t at = line.find_first_of(":("); at != std::string::npos;
         at = line.find_first_of(":(", at + 1)) {
        const std::size_t end = line.find_first_not_of("0123456789", at + 1);
        if (end != std::string::npos && end > at + 1 && line[end] == (line[at] == ':' ? ':' : ')'))
            return true;
    }
    return false;
}

}  // namespace

bool is_about_the_program(const Binary& binary) {
    if (binary.status == Status::ok) return true;
    if (!binary.reusable) return false;
    std::istringstream lines(binary.message);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("ptxas error") || line.starts_with("Error: ")) return true;
        if (has_any_phrase(line, {"error"}) && has_line_number(line) &&
            !has_any_phrase(line, {"fatal error"}))
            return true;
    }
    return false;
}

bool may_lack_memory(const Binary& failure) {
    return has_any_phrase(failure.message,
                          {"SIGKILL", "Killed", "signal 9", "memory exhausted", "ut of memory",
                           "allocate memory", "bad_alloc", "OUT_OF_MEMORY", "OUT_OF_HOST_MEMORY"});
}

bool tells_of_a_shortage(const Binary& failure, const Program& program) {
    for (const std::string_view phrase :
         {"No space left on device", "Disk quota exceeded", "Too many open files",
          "Resource temporarily unavailable", "Input/output error", "Stale file handle",
          "Read-only file system"}) {
        if (has_any_phrase(failure.message, {phrase}) && !has_any_phrase(program.source, {phrase}))
            return true;
    }
    return false;
}

Program canary_for(const Program& program) {
    const LanguageTraits& traits = traits_of(program.language);
    Program canary{.language = program.language,
                   .architecture = program.architecture,
                   .toolchain = program.toolchain,
                   .interpreter = program.interpreter};
    if (traits.python) return canary;
    if (traits.support != SupportUse::never && !traits.is_host_code) {
        canary = support_program(
            {.model = {.backend = backend_of(program.language), .architecture = program.architecture},
             .toolchain = program.toolchain});
    }
    canary.name = "tutti_canary";
    if (traits.syntax.is_c_like)
        canary.source += fmt::format("\nenum {{ tutti_canary_{} }};\n", std::random_device()());
    return canary;
}

Binary machine_fault(const std::string& cause) {
    const char* folder = std::getenv("TMPDIR");
    return {
        .status = Status::compile_error,
        .message = fmt::format(
            "{} cannot compile, through no fault of the program: {}\nCheck there that TMPDIR ({}) and the "
            "cache "
            "folder exist and have room, that the compiler runs, and the limits on memory and open files.",
            host_name(), cause.substr(0, cause.find_last_not_of("\n ") + 1),
            folder != nullptr ? folder : "/tmp"),
        .reusable = false,
        .is_machine_fault = true};
}

}  // namespace tutti::detail
