#include "job/languages.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "job/sections.h"

namespace tutti {

Backend backend_of(Language language) {
    if (language == Language::cuda || language == Language::cuda_host) return Backend::cuda;
    return language == Language::opencl ? Backend::opencl : Backend::host;
}

bool is_host_code(Language language) { return language != Language::cuda && language != Language::opencl; }

const Source* Code::source_for(Backend backend) const {
    for (const Source& source : sources) {
        if (backend_of(source.language) == backend) return &source;
    }
    return nullptr;
}

const std::vector<std::string>& language_names() {
    static const std::vector<std::string> names{"cuda", "opencl", "c", "cpp", "fortran", "cuda_host"};
    return names;
}

std::optional<Language> language_of_file(const std::string& path) {
    std::string extension = std::filesystem::path(path).extension();
    if (extension == ".C") return Language::cpp;
    for (char& letter : extension)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (extension == ".cu") return Language::cuda;
    if (extension == ".cl") return Language::opencl;
    if (extension == ".c") return Language::c;
    if (lists_name({".cpp", ".cc", ".cxx"}, extension)) return Language::cpp;
    if (lists_name({".f90", ".f95", ".f03", ".f08"}, extension)) return Language::fortran;
    return std::nullopt;
}

bool has_device_code(const Code& code) {
    return std::ranges::any_of(code.sources,
                               [](const Source& source) { return !is_host_code(source.language); });
}

}  // namespace tutti
