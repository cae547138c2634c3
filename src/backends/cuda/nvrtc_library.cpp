#include "backends/cuda/nvrtc_library.h"

#include <cuda.h>
#include <fmt/core.h>

#include <filesystem>

#include "core/error.h"

namespace tutti::detail {
namespace {

/// NVRTC opens its built-ins by name, which only works from outside the loader's path if they are loaded
/// already.
void preload_nvrtc_builtins(const std::filesystem::path& folder, int major, int minor) {
    const std::string path = folder / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    std::error_code error;
    if (std::filesystem::exists(path, error)) const SharedLibrary builtins(path);
}

SharedLibrary open_nvrtc() {
    const std::string name = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
    std::string causes;
    for (const std::string& path : {name, TUTTI_CUDA_LIBRARY_DIR "/" + name, std::string("libnvrtc.so")}) {
        try {
            return SharedLibrary(path);
        } catch (const std::runtime_error& error) {
            if (causes.empty()) causes = error.what();
        }
    }
    throw InputError(
        fmt::format("NVRTC is missing ({}); add the CUDA Toolkit's libraries to LD_LIBRARY_PATH", causes));
}

std::vector<std::string> toolkit_include_folders(const std::filesystem::path& libraries) {
    namespace fs = std::filesystem;
    std::error_code error;
    // The second is where Debian and Ubuntu keep them, with the libraries in /usr/lib/TRIPLET.
    for (const fs::path& folder : {libraries / "../include", libraries / "../../include",
                                   fs::path(TUTTI_CUDA_LIBRARY_DIR "/../include")}) {
        if (!fs::exists(folder / "cuda_fp16.h", error)) continue;
        std::vector<std::string> folders{fs::canonical(folder)};
        if (fs::exists(folder / "cccl", error)) folders.push_back(folders[0] + "/cccl");
        return folders;
    }
    return {};
}

}  // namespace

Nvrtc::Nvrtc() : library_(open_nvrtc()) {
    check(Version(&major, &minor));
    const auto find = [&]<class Function>(Function*& function, const char* name) {
        function = library_.find<Function>(name);
    };
    find(GetPCHCreateStatus, "nvrtcGetPCHCreateStatus");
    find(GetPCHHeapSizeRequired, "nvrtcGetPCHHeapSizeRequired");
    find(GetPCHHeapSize, "nvrtcGetPCHHeapSize");
    find(SetPCHHeapSize, "nvrtcSetPCHHeapSize");
    Dl_info place{};
    if (::dladdr(reinterpret_cast<void*>(Version), &place) == 0)
        throw std::runtime_error("cannot locate NVRTC");
    const std::filesystem::path path = std::filesystem::canonical(place.dli_fname);
    file = path;
    include_folders = toolkit_include_folders(path.parent_path());
    preload_nvrtc_builtins(path.parent_path(), major, minor);
}

void Nvrtc::check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS)
        throw std::runtime_error(fmt::format("NVRTC failed: {}", GetErrorString(result)));
}

}  // namespace tutti::detail
