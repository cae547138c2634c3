#pragma once

#include <string>

#include "backends/compiler.h"
#include "backends/device.h"
#include "backends/guest.h"
#include "backends/inspection.h"

namespace tutti::detail {

/// The half of a backend's descriptor that reaches drivers and compilers; traits.h has the other. Callers use
/// the functions of the same names in device.h and compiler.h. Each is given only the backend's own
/// languages.
struct BackendFactories {
    std::vector<DeviceInfo> (*list_devices)();
    std::unique_ptr<Device> (*open_device)(const DeviceInfo& info, Language language);
    std::unique_ptr<Compiler> (*make_compiler)(Language language, const std::string& toolchain);
    std::vector<CompilerIdentity> (*identify_compilers)(Language language);
    bool is_left_out = false;              ///< The build lacked its toolkit. Jobs for it still load.
    const Inspector* inspector = nullptr;  ///< For its language that is not host code.
    /// The second of LanguageTraits::compilers, which make_compiler knows by its toolchain.
    std::vector<CompilerIdentity> (*identify_second_compiler)() = nullptr;
    /// For a language with PythonKernels: what that interpreter has.
    std::vector<CompilerIdentity> (*identify_in_interpreter)(Language language,
                                                             const std::string& name) = nullptr;
    std::unique_ptr<Guest> (*open_guest)(void* queue) = nullptr;  ///< If applications can launch its kernels.
};

/// For --version: "backends: opencl, host; CUDA was left out of this build".
std::string backends_of_this_build();

}  // namespace tutti::detail
