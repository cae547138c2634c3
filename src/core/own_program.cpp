#include "core/own_program.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/process.h"
#include "core/version.h"

namespace tutti::detail {
namespace {

/// Empty if this code is part of the program itself. Found on loading, before the current folder can change.
const std::filesystem::path library_folder = [] {
    Dl_info found{};
    link_map* object = nullptr;
    const bool is_known =
        ::dladdr1(&library_folder, &found, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0;
    if (!is_known || *object->l_name == '\0') return std::filesystem::path();
    std::error_code unknown;
    return std::filesystem::canonical(object->l_name, unknown).parent_path();
}();

/// Library and program exchange raw structures, so another version would misread them.
void check_version_of(const std::string& program) {
    const CommandResult answer = run_command({{program, "--version"}}, 60);
    if (answer.output.starts_with("tutti " + version_number() + " ") &&
        answer.output.ends_with(source_commit() + "\n"))
        return;
    throw MachineError(fmt::format("TUTTI_PROGRAM is {}, which is not {}: {:.200}", program, version_line(),
                                   answer.output + answer.errors));
}

std::string find_program() {
    if (const char* told = std::getenv("TUTTI_PROGRAM"); told != nullptr && *told != '\0') {
        check_version_of(told);
        return std::filesystem::absolute(told);
    }
    const std::filesystem::path installed = library_folder / TUTTI_LIBRARY_TO_PROGRAM / "tutti";
    for (const std::filesystem::path& path : {library_folder / "tutti", installed}) {
        std::error_code missing;
        if (std::filesystem::is_regular_file(path, missing)) return path;
    }
    throw MachineError(fmt::format("the tutti program is not at {}; name it in the variable TUTTI_PROGRAM",
                                   installed.lexically_normal().string()));
}

}  // namespace

std::string tutti_program() {
    if (library_folder.empty()) return "/proc/self/exe";
    static const std::string program = find_program();
    return program;
}

std::string tutti_program_path() { return std::filesystem::canonical(tutti_program()); }

}  // namespace tutti::detail
