#pragma once

#include <nvrtc.h>

#include <string>
#include <vector>

#include "backends/shared_library.h"
#include "core/device_info.h"

namespace tutti::detail {

/// NVRTC, loaded at run time.
class Nvrtc {
    SharedLibrary library_;

public:
    /// `path` is as dlopen takes it. Throws if there is no NVRTC there.
    explicit Nvrtc(const std::string& path);

    /// "NVRTC 13.0"
    std::string name() const;
    /// Equal for two only if they make the same binaries.
    std::string toolchain() const;
    /// Why it cannot compile for that model; empty if it can.
    std::string objection(const DeviceModel& model) const;

    /// Throws unless the call succeeded.
    void check(nvrtcResult result) const;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a member's name.
#define TUTTI_NVRTC_FUNCTION(name) \
    decltype(&::nvrtc##name) name = library_.require<decltype(::nvrtc##name)>("nvrtc" #name)
    // NOLINTEND(bugprone-macro-parentheses)
    TUTTI_NVRTC_FUNCTION(Version);
    TUTTI_NVRTC_FUNCTION(GetNumSupportedArchs);
    TUTTI_NVRTC_FUNCTION(GetSupportedArchs);
    TUTTI_NVRTC_FUNCTION(GetErrorString);
    TUTTI_NVRTC_FUNCTION(CreateProgram);
    TUTTI_NVRTC_FUNCTION(DestroyProgram);
    TUTTI_NVRTC_FUNCTION(AddNameExpression);
    TUTTI_NVRTC_FUNCTION(CompileProgram);
    TUTTI_NVRTC_FUNCTION(GetLoweredName);
    TUTTI_NVRTC_FUNCTION(GetCUBINSize);
    TUTTI_NVRTC_FUNCTION(GetCUBIN);
    TUTTI_NVRTC_FUNCTION(GetPTXSize);
    TUTTI_NVRTC_FUNCTION(GetPTX);
    TUTTI_NVRTC_FUNCTION(GetProgramLogSize);
    TUTTI_NVRTC_FUNCTION(GetProgramLog);
#undef TUTTI_NVRTC_FUNCTION

    /// Null before CUDA 12.8, whose header does not declare them.
    nvrtcResult (*GetPCHCreateStatus)(nvrtcProgram) = nullptr;
    nvrtcResult (*GetPCHHeapSizeRequired)(nvrtcProgram, std::size_t*) = nullptr;
    nvrtcResult (*GetPCHHeapSize)(std::size_t*) = nullptr;
    nvrtcResult (*SetPCHHeapSize)(std::size_t) = nullptr;

    int major = 0;
    int minor = 0;
    std::string file;
    std::vector<std::string> include_folders;  ///< The Toolkit's; none if it has no headers here.
};

/// Every version on this machine, the preferred one first.
std::vector<Nvrtc> installed_nvrtcs();
/// The one with that toolchain, or else the preferred one. Throws InputError if there is none at all.
Nvrtc find_nvrtc(const std::string& toolchain);

}  // namespace tutti::detail
