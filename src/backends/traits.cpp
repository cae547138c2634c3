#include "backends/traits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.h"

namespace tutti::detail {

#define TUTTI_BACKEND(name) BackendTraits name##_traits();
#include "backends/registered.inc"
#undef TUTTI_BACKEND

namespace {

std::pair<const BackendTraits&, const LanguageTraits&> home_of(Language language) {
    static const LanguageTraits application{.language = application_language(),
                                            .title = "an application",
                                            .is_host_code = true,
                                            .syntax = {.is_c_like = false, .comment = "#"}};
    if (language == application.language) return {traits_of(cpu_backend()), application};
    for (const BackendTraits& backend : all_backends()) {
        for (const LanguageTraits& traits : backend.languages) {
            if (traits.language == language) return {backend, traits};
        }
    }
    throw InputError(fmt::format("this build of tutti has no language '{}'", name_of(language)));
}

}  // namespace

const std::vector<BackendTraits>& all_backends() {
    static const std::vector<BackendTraits> backends{
#define TUTTI_BACKEND(name) name##_traits(),
#include "backends/registered.inc"
#undef TUTTI_BACKEND
    };
    return backends;
}

const BackendTraits* find_backend(std::string_view name) {
    for (const BackendTraits& traits : all_backends()) {
        if (name_of(traits.backend) == name) return &traits;
    }
    return nullptr;
}

const BackendTraits& traits_of(Backend backend) {
    if (const BackendTraits* traits = find_backend(name_of(backend))) return *traits;
    throw InputError(fmt::format("this build of tutti has no backend '{}'", name_of(backend)));
}

const LanguageTraits& traits_of(Language language) { return home_of(language).second; }

std::vector<const LanguageTraits*> all_languages(const LanguageTest& test) {
    std::vector<const LanguageTraits*> languages;
    for (const BackendTraits& backend : all_backends()) {
        for (const LanguageTraits& traits : backend.languages) {
            if (!test || test(traits)) languages.push_back(&traits);
        }
    }
    return languages;
}

Backend backend_of(Language language) { return home_of(language).first.backend; }

bool is_host_code(Language language) { return traits_of(language).is_host_code; }

Backend cpu_backend() { return std::ranges::find_if(all_backends(), &BackendTraits::is_cpu)->backend; }

Language application_language() { return Language("application"); }

DeviceModel generic_device(Backend backend) {
    using Integer = std::int64_t;
    DeviceModel model{backend,
                      "generic GPU",
                      traits_of(backend).generic_architecture,
                      {{"max_threads_per_block", Integer{1024}},
                       {"max_block_x", Integer{1024}},
                       {"max_block_y", Integer{1024}},
                       {"max_block_z", Integer{64}},
                       {"max_shared_memory_per_block", Integer{48 * 1024}},
                       {"max_shared_memory_per_block_optin", Integer{227 * 1024}},
                       {"max_registers_per_block", Integer{65536}},
                       {"constant_memory", Integer{65536}},
                       {"memory", Integer{80} << 30},
                       {"max_buffer", Integer{80} << 30},
                       {"l2_cache", Integer{50} << 20},
                       {"multiprocessors", Integer{132}},
                       {"warp_size", Integer{32}},
                       {"compute_capability", Integer{0}},
                       {"driver_cuda_version", Integer{0}},
                       {"max_cluster_size", Integer{1}},
                       {"tensor_maps", false},
                       {"float16", true},
                       {"float64", true},
                       {"textures", false},
                       {"energy", true}}};
    for (const auto& [name, value] : traits_of(backend).generic_attributes)
        set_value(model.attributes, name, value);
    return model;
}

Variables device_environment(const DeviceInfo& device) {
    const auto environment = traits_of(device.model.backend).device_environment;
    return environment != nullptr ? environment(device) : Variables{};
}

Variables compile_environment() {
    Variables variables;
    for (const BackendTraits& traits : all_backends())
        variables.insert(variables.end(), traits.compile_environment.begin(),
                         traits.compile_environment.end());
    return variables;
}

bool is_under_tool(Backend backend) {
    for (const std::string& name : traits_of(backend).tool_variables) {
        if (std::getenv(name.c_str()) != nullptr) return true;
    }
    return false;
}

std::vector<std::string> recorded_variables() {
    std::vector<std::string> names;
    for (const BackendTraits& traits : all_backends())
        names.insert(names.end(), traits.recorded_variables.begin(), traits.recorded_variables.end());
    return names;
}

std::string in_words(const std::vector<std::string>& words, std::string_view conjunction) {
    std::string text;
    for (std::size_t k = 0; k < words.size(); ++k) {
        if (k > 0) text += k + 1 < words.size() ? ", " : fmt::format(" {} ", conjunction);
        text += words[k];
    }
    return text;
}

std::vector<std::string> backend_names() {
    std::vector<std::string> names;
    for (const BackendTraits& traits : all_backends()) names.emplace_back(name_of(traits.backend));
    return names;
}

std::string backend_choices() { return in_words(backend_names(), "or"); }

std::string backend_titles(const std::function<bool(const BackendTraits&)>& test) {
    std::vector<std::string> titles;
    for (const BackendTraits& traits : all_backends()) {
        if (test(traits)) titles.push_back(traits.title);
    }
    return in_words(titles, "or");
}

std::string language_titles(const LanguageTest& test, std::string_view conjunction) {
    std::vector<std::string> titles;
    for (const LanguageTraits* traits : all_languages(test)) titles.push_back(traits->title);
    return in_words(titles, conjunction);
}

std::string toolchain_matches() {
    std::string text;
    for (const BackendTraits& traits : all_backends()) {
        if (traits.toolchain_match.empty()) continue;
        text += text.empty() ? fmt::format("{} needs {} there", traits.title, traits.toolchain_match)
                             : fmt::format(", and {} {}", traits.title, traits.toolchain_match);
    }
    return text;
}

}  // namespace tutti::detail
