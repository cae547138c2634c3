#include "backends/cuda/nvrtc_library.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <sstream>

#include "backends/cuda/toolkit_fit.h"
#include "backends/cuda/toolkit_folders.h"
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

std::vector<std::string> nvrtc_candidates() {
    std::vector<std::string> paths;
    if (const char* told = std::getenv("TUTTI_NVRTC"); told != nullptr && *told != '\0') {
        std::istringstream list(told);
        for (std::string path; std::getline(list, path, ':');) paths.push_back(path);
        return paths;
    }
    constexpr int own_major = CUDA_VERSION / 1000;
    constexpr int oldest_major = 12;
    const auto file = [](int major) { return fmt::format("libnvrtc.so.{}", major); };
    paths = {file(own_major), TUTTI_CUDA_LIBRARY_DIR "/" + file(own_major), "libnvrtc.so"};
    std::vector<std::string> prefixes{""};
    for (const std::string& folder : toolkit_folders()) prefixes.push_back(folder + "/lib64/");
    for (const std::string& prefix : prefixes) {
        for (int major = own_major + 1; major >= oldest_major; --major) paths.push_back(prefix + file(major));
    }
    return paths;
}

/// Loads one after another until `is_wanted` takes one, since each is a hundred megabytes.
std::vector<Nvrtc> load_nvrtcs(const std::function<bool(const Nvrtc&)>& is_wanted,
                               std::string& first_failure) {
    std::vector<Nvrtc> loaded;
    for (const std::string& path : nvrtc_candidates()) {
        try {
            Nvrtc nvrtc(path);
            if (std::ranges::find(loaded, nvrtc.file, &Nvrtc::file) != loaded.end()) continue;
            if (is_wanted(nvrtc)) return {std::move(nvrtc)};
            loaded.push_back(std::move(nvrtc));
        } catch (const std::runtime_error& error) {
            if (first_failure.empty()) first_failure = error.what();
        }
    }
    return loaded;
}

std::vector<std::string> toolkit_include_folders(const std::filesystem::path& libraries, int major) {
    namespace fs = std::filesystem;
    std::error_code error;
    // The second is where Debian and Ubuntu keep them, with the libraries in /usr/lib/TRIPLET.
    std::vector<fs::path> candidates{libraries / "../include", libraries / "../../include"};
    if (major == CUDA_VERSION / 1000) candidates.emplace_back(TUTTI_CUDA_LIBRARY_DIR "/../include");
    for (const fs::path& folder : candidates) {
        if (!fs::exists(folder / "cuda_fp16.h", error)) continue;
        std::vector<std::string> folders{fs::canonical(folder)};
        if (fs::exists(folder / "cccl", error)) folders.push_back(folders[0] + "/cccl");
        return folders;
    }
    return {};
}

}  // namespace

Nvrtc::Nvrtc(const std::string& path) : library_(path) {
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
    file = std::filesystem::canonical(place.dli_fname);
    const std::filesystem::path folder = std::filesystem::path(file).parent_path();
    include_folders = toolkit_include_folders(folder, major);
    preload_nvrtc_builtins(folder, major, minor);
}

std::string Nvrtc::name() const { return fmt::format("NVRTC {}.{}", major, minor); }

std::string Nvrtc::toolchain() const {
    // NVRTC does not tell its patch level, so the library's size stands in.
    return fmt::format("{}, {} bytes, {} headers", name(), std::filesystem::file_size(file),
                       include_folders.empty() ? "without" : "with");
}

std::string Nvrtc::objection(const DeviceModel& model) const {
    int count = 0;
    check(GetNumSupportedArchs(&count));
    std::vector<int> capabilities(count);
    check(GetSupportedArchs(capabilities.data()));
    return toolkit_objection(name(), major, capabilities, model);
}

std::vector<Nvrtc> installed_nvrtcs() {
    std::string ignored;
    return load_nvrtcs([](const Nvrtc&) { return false; }, ignored);
}

Nvrtc find_nvrtc(const std::string& toolchain) {
    std::string cause;
    const auto is_wanted = [&](const Nvrtc& nvrtc) {
        return toolchain.empty() || nvrtc.toolchain() == toolchain;
    };
    std::vector<Nvrtc> found = load_nvrtcs(is_wanted, cause);
    if (!found.empty()) return std::move(found.front());
    throw InputError(
        fmt::format("NVRTC is missing ({}); add the CUDA Toolkit's libraries to LD_LIBRARY_PATH", cause));
}

void Nvrtc::check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS)
        throw std::runtime_error(fmt::format("NVRTC failed: {}", GetErrorString(result)));
}

}  // namespace tutti::detail
