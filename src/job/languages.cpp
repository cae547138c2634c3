#include "job/languages.h"

#include <algorithm>
#include <filesystem>

#include "job/sections.h"
#include "job/t1_reader.h"

namespace tutti::detail {

std::vector<std::string> language_names() {
    std::vector<std::string> names;
    for (const LanguageTraits* traits : all_languages()) names.emplace_back(name_of(traits->language));
    return names;
}

std::optional<Language> language_of_file(const std::string& path) {
    const std::string written = std::filesystem::path(path).extension();
    // As written first, since .C is not .c.
    for (const std::string& extension : {written, lower_case(written)}) {
        for (const LanguageTraits* traits : all_languages()) {
            if (lists_name(traits->extensions, extension)) return traits->language;
        }
    }
    return std::nullopt;
}

bool has_device_code(const Code& code) {
    return std::ranges::any_of(code.sources,
                               [](const Source& source) { return !is_host_code(source.language); });
}

bool has_memory(const Code& code, bool KernelMemory::*kind) {
    return std::ranges::any_of(code.sources,
                               [&](const Source& source) { return traits_of(source.language).memory.*kind; });
}

std::string cpu_language_titles() {
    return language_titles(
        [](const LanguageTraits& traits) { return backend_of(traits.language) == cpu_backend(); });
}

}  // namespace tutti::detail
