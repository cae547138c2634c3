#include "runtime/program_loader.h"

#include <fmt/core.h>

#include <mutex>

#include "backends/compiler.h"
#include "core/hash.h"
#include "job/problem.h"
#include "worker/compiling/binary_cache.h"

namespace tutti::detail {
namespace {

/// Why the bundle's binary cannot be used; empty if it is loaded.
std::string load_bundled(Guest& guest, const TimedProgram& timed) {
    const Program& program = timed.program;
    const DeviceInfo& device = guest.device();
    if (timed.binary.image.empty()) return "the bundle has no binary";
    const bool is_of_driver = traits_of(program.language).compiles_through_driver;
    const std::string& target = is_of_driver ? program.toolchain : program.architecture;
    if (target != (is_of_driver ? device.toolchain : device.model.architecture))
        return "the bundle's binary is for " + target;
    try {
        guest.load(timed.binary);
        return "";
    } catch (const DeviceError& error) {
        if (error.status() != Status::launch_error) throw;
        return fmt::format("the driver refused the bundle's binary ({})", error.what());
    }
}

std::string local_toolchain(const DeviceInfo& device, Language language, const std::string& name,
                            const std::string& need) {
    if (traits_of(language).compiles_through_driver) return device.toolchain;
    const std::optional<CompilerIdentity> compiler = identify_compiler(language, &device.model, name);
    const std::string objection =
        compiler ? compiler->objection_to(device.model) : "there is no compiler here";
    if (objection.empty()) return compiler->toolchain;
    throw MachineError(
        fmt::format("{}, and {}; {}", need, objection, traits_of(device.model.backend).compiler_mend));
}

void retarget(Program& program, const Bundle& bundle, const BundledChoice& choice,
              const DeviceModel& device) {
    const Scope there = scope_of(choice.constants, bundle.models[choice.model]).add(choice.configuration);
    const Scope here = scope_of(choice.constants, device).add(choice.configuration);
    for (const Expression& option : source_of(bundle.job, Role::kernel, device.backend).options) {
        std::erase(program.options, interpolate(option, there));
        program.options.push_back(interpolate(option, here));
    }
    std::erase(program.options, "");
    program.architecture = device.architecture;
}

std::string cache_key_of(const Program& program) {
    Hasher hash;
    hash.add("bundled").add(program.toolchain).add(program.architecture).add(program.source);
    for (const std::string& option : program.options) hash.add("option").add(option);
    for (const std::string& function : program.functions) hash.add("function").add(function);
    return hash.digest();
}

/// Returns whether it had to compile.
bool load_compiled(Guest& guest, const Program& program) {
    // Threads that want the same program find it in the cache.
    static std::mutex compiling;
    const std::lock_guard lock(compiling);
    BinaryCache cache;
    if (const std::optional<Binary> cached = cache.find(program.key)) {
        guest.load(*cached);
        return false;
    }
    const Binary binary = make_compiler(program.language, program.toolchain)->compile(program);
    if (binary.status != Status::ok) {
        throw MachineError(fmt::format("{} does not compile for {}:\n{}", program.name,
                                       guest.device().model.name, binary.message));
    }
    cache.store(program.key, binary);
    cache.warn_if_unwritable();
    guest.load(binary);
    return true;
}

}  // namespace

LoadedProgram load_program(Guest& guest, const Bundle& bundle, const BundledChoice& choice) {
    TimedProgram timed = attached_program(bundle.attachments, choice.program);
    Program& program = timed.program;
    const std::string need = load_bundled(guest, timed);
    if (need.empty()) {
        return {TUTTI_BUNDLED,
                timed.is_rebuilt ? "a rebuild of the binary that was timed" : "the binary that was timed",
                program.source, program.language};
    }
    program.toolchain = local_toolchain(guest.device(), program.language, choice.compiler, need);
    retarget(program, bundle, choice, guest.device().model);
    program.key = cache_key_of(program);
    const bool was_compiled = load_compiled(guest, program);
    return {was_compiled ? TUTTI_COMPILED : TUTTI_CACHED,
            fmt::format("{}, since {}", was_compiled ? "compiled now and cached" : "compiled earlier", need),
            program.source, program.language};
}

}  // namespace tutti::detail
