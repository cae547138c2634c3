// Stands in for hiprtc and comgr: the host's compiler makes a shared object that hip_on_cpu.cpp can run.

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/files.h"
#include "core/process.h"
#include "stand_ins/hip_on_cpu.h"

namespace {

using namespace tutti::detail;

constexpr int compilation_failed = 6;
constexpr std::array targets{"amdgcn-amd-amdhsa--gfx90a", "amdgcn-amd-amdhsa--gfx942",
                             "amdgcn-amd-amdhsa--gfx1100"};

struct RtcProgram {
    std::string source;
    std::vector<std::pair<std::string, std::string>> headers;
    std::vector<std::string> expressions;
    std::vector<std::string> symbols;
    std::string code;
    std::string log;
};

std::string for_the_host(const RtcProgram& program) {
    std::string source = program.source;
    constexpr std::string_view dynamic = "extern __shared__";
    for (std::size_t at = source.find(dynamic); at != std::string::npos; at = source.find(dynamic)) {
        source.insert(source.find(';', at), " asm(\"dynamic_shared\")");
        source.replace(at, dynamic.size(), "extern");
    }
    for (std::size_t k = 0; k < program.symbols.size(); ++k) {
        source += fmt::format("\nextern \"C\" const stand_in::Entry {0} = stand_in::entry_of<{1}>({1});",
                              program.symbols[k], program.expressions[k]);
    }
    return source;
}

/// The part of a code object's metadata that tutti reads.
std::string metadata_note(const RtcProgram& program, const std::string& library) {
    const std::unique_ptr<void, int (*)(void*)> loaded(::dlopen(library.c_str(), RTLD_LAZY), ::dlclose);
    nlohmann::json kernels = nlohmann::json::array();
    for (const std::string& symbol : program.symbols) {
        const auto& entry = *static_cast<const StandInEntry*>(::dlsym(loaded.get(), symbol.c_str()));
        nlohmann::json parameters = nlohmann::json::array();
        for (unsigned k = 0; k < entry.count; ++k)
            parameters.push_back({{".size", entry.sizes.at(k)}, {".value_kind", "by_value"}});
        kernels.push_back({{".name", symbol},
                           {".args", parameters},
                           {".vgpr_count", 8},
                           {".private_segment_fixed_size", 0},
                           {".group_segment_fixed_size", 0}});
    }
    std::string packed;
    nlohmann::json::to_msgpack({{"amdhsa.kernels", kernels}}, packed);
    const std::array<std::uint32_t, 3> head{7, static_cast<std::uint32_t>(packed.size()), 32};
    return std::string(reinterpret_cast<const char*>(head.data()), sizeof head) +
           std::string("AMDGPU\0\0", 8) + packed;
}

bool build(RtcProgram& program, const std::vector<std::string>& options) {
    const TemporaryFolder folder;
    const std::string source = folder.path() + "/program.cpp";
    const std::string library = folder.path() + "/program.so";
    const std::string note = folder.path() + "/note";
    std::filesystem::create_directory(folder.path() + "/hip");
    for (const auto& [name, text] : program.headers) {
        if (name.starts_with("hip/") || name.starts_with("cuda"))
            write_file(folder.path() + "/" + name, text);
    }
    write_file(source, for_the_host(program));
    const std::string builtins = TUTTI_SOURCE_DIR "/tests/stand_ins/hip_builtins.h";
    ChildSetup compiler{{"c++", "-std=c++17", "-O1", "-w", "-shared", "-fPIC", "-fno-strict-aliasing",
                         "-fno-gnu-unique", "-Wl,-Bsymbolic", "-include", builtins, "-I", folder.path(),
                         source, "-o", library}};
    for (const std::string& option : options) {
        if (option.starts_with("--offload-arch=gfx9")) compiler.command.emplace_back("-D__GFX9__");
        if (option.starts_with("-D")) compiler.command.push_back(option);
    }
    constexpr double most_seconds = 120;
    CommandResult result = run_command(compiler, most_seconds);
    if (result.succeeded) {
        write_file(note, metadata_note(program, library));
        result = run_command({{"objcopy", "--add-section", ".note=" + note, library}}, most_seconds);
    }
    program.log = result.errors;
    if (result.succeeded) program.code = read_file(library);
    return result.succeeded;
}

}  // namespace

STAND_IN int amd_comgr_get_isa_count(std::size_t* count) { return give(count, targets.size()); }
STAND_IN int amd_comgr_get_isa_name(std::size_t k, const char** name) { return give(name, targets.at(k)); }

STAND_IN const char* hiprtcGetErrorString(int /*result*/) { return "the stand-in's error"; }

STAND_IN int hiprtcCreateProgram(RtcProgram** program, const char* source, const char* /*name*/, int headers,
                                 const char* const* texts, const char* const* names) {
    *program = new RtcProgram{source};
    for (int k = 0; k < headers; ++k) (*program)->headers.emplace_back(names[k], texts[k]);
    return 0;
}

STAND_IN int hiprtcDestroyProgram(RtcProgram** program) {
    delete *program;
    return 0;
}

STAND_IN int hiprtcAddNameExpression(RtcProgram* program, const char* expression) {
    program->expressions.emplace_back(expression);
    program->symbols.push_back(fmt::format("tutti_entry_{}", program->symbols.size()));
    return 0;
}

STAND_IN int hiprtcCompileProgram(RtcProgram* program, int count, const char* const* options) {
    return build(*program, {options, options + count}) ? 0 : compilation_failed;
}

STAND_IN int hiprtcGetLoweredName(RtcProgram* program, const char* expression, const char** symbol) {
    const auto found = std::ranges::find(program->expressions, expression);
    return give(symbol, program->symbols.at(found - program->expressions.begin()).c_str());
}

STAND_IN int hiprtcGetCodeSize(RtcProgram* program, std::size_t* size) {
    return give(size, program->code.size());
}
STAND_IN int hiprtcGetProgramLogSize(RtcProgram* program, std::size_t* size) {
    return give(size, program->log.size());
}

STAND_IN int hiprtcGetCode(RtcProgram* program, char* bytes) {
    std::ranges::copy(program->code, bytes);
    return 0;
}

STAND_IN int hiprtcGetProgramLog(RtcProgram* program, char* text) {
    std::ranges::copy(program->log, text);
    return 0;
}
