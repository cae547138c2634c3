#include "backends/hip/rocm.h"

#include <fmt/core.h>

#include <cstdlib>

namespace tutti::detail::hip {

SharedLibrary load_from_rocm(const std::string& name, const std::vector<int>& versions) {
    const auto file = [&](int version) { return fmt::format("{}.so.{}", name, version); };
    // An application's streams and buffers belong to the runtime that it has loaded.
    for (const int version : versions) {
        if (::dlopen(file(version).c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr)
            return SharedLibrary(file(version));
    }
    std::vector<std::string> prefixes{"", "/opt/rocm/lib/"};
    if (const char* told = std::getenv("ROCM_PATH"); told != nullptr && *told != '\0')
        prefixes = {fmt::format("{}/lib/", told)};
    std::string cause = fmt::format("{} was not found; set ROCM_PATH to the folder of ROCm 6 or 7", name);
    for (const std::string& prefix : prefixes) {
        for (const int version : versions) {
            const std::string path = prefix + file(version);
            try {
                return SharedLibrary(path);
            } catch (const std::runtime_error& error) {
                // One that is there but does not load, for want of another library, has more to say.
                if (!std::string_view(error.what()).starts_with(path + ": cannot open")) cause = error.what();
            }
        }
    }
    throw std::runtime_error(cause);
}

}  // namespace tutti::detail::hip
