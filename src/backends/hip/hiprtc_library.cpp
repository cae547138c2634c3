#include "backends/hip/hiprtc_library.h"

#include <fmt/core.h>

#include <filesystem>

#include "backends/hip/rocm.h"

namespace tutti::detail::hip {

Hiprtc::Hiprtc() : RtcCalls{} {
    const SharedLibrary library = load_from_rocm("libhiprtc");
#define TUTTI_LOAD(member, name) library.require(member, #name);
    TUTTI_HIPRTC_CALLS(TUTTI_LOAD)
#undef TUTTI_LOAD
    Dl_info place{};
    if (::dladdr(reinterpret_cast<void*>(compile), &place) == 0)
        throw std::runtime_error("cannot locate hiprtc");
    file_ = std::filesystem::canonical(place.dli_fname);
}

/// hiprtcVersion gives 9.0 in every release, so this is the end of the file's name.
std::string Hiprtc::version() const {
    constexpr std::string_view mark = ".so.";
    const std::size_t at = file_.rfind(mark);
    return at == std::string::npos ? "of no stated version" : file_.substr(at + mark.size());
}

std::string Hiprtc::name() const {
    const std::string whole = version();
    return "hiprtc " + whole.substr(0, whole.find('.', whole.find('.') + 1));
}

std::string Hiprtc::toolchain() const {
    return fmt::format("hiprtc {}, {} bytes, {} headers", version(), std::filesystem::file_size(file_),
                       include_folder().empty() ? "without" : "with");
}

std::string Hiprtc::include_folder() const {
    const std::filesystem::path folder = std::filesystem::path(file_).parent_path().parent_path() / "include";
    std::error_code missing;
    return std::filesystem::exists(folder / "hip/hip_runtime.h", missing) ? folder : "";
}

std::string Hiprtc::objection(const std::string& target) const {
    try {
        // The compiler proper, which hiprtc loads too.
        const SharedLibrary comgr = load_from_rocm("libamd_comgr", {3, 2});
        const auto count_targets = comgr.require<int(std::size_t*)>("amd_comgr_get_isa_count");
        const auto target_name = comgr.require<int(std::size_t, const char**)>("amd_comgr_get_isa_name");
        std::size_t count = 0;
        if (count_targets(&count) != 0) return name() + " does not list its targets";
        for (std::size_t k = 0; k < count; ++k) {
            const char* known = nullptr;
            if (target_name(k, &known) == 0 && bare_target(known).ends_with("--" + bare_target(target)))
                return "";
        }
        return fmt::format("{} does not know the target {}", name(), target);
    } catch (const std::runtime_error& error) {
        return error.what();
    }
}

void Hiprtc::check(Result result) const {
    if (result != 0) throw std::runtime_error(fmt::format("hiprtc failed: {}", error_meaning(result)));
}

}  // namespace tutti::detail::hip
