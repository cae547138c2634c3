#include "program/includes.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>

namespace tutti::detail::pp {
namespace {

using Spellings = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Spellings prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool is_listed(std::string_view name, std::string_view list) {
    return list.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

using ToolkitList = std::vector<std::string> ToolkitHeaders::*;

/// Whatever the source's language, since host code may use a toolkit's headers too.
bool any_toolkit_lists(std::string_view name, ToolkitList whole_names, ToolkitList prefixes) {
    for (const BackendTraits& backend : all_backends()) {
        if (std::ranges::count(backend.headers.*whole_names, name) > 0) return true;
        for (const std::string& prefix : backend.headers.*prefixes) {
            if (name.starts_with(prefix)) return true;
        }
    }
    return false;
}

/// The value in "-Ivalue", "-I value", "--name=value" or the next word, which it then consumes.
std::optional<std::string> option_value(const std::vector<std::string>& options, std::size_t& at,
                                        Spellings names) {
    for (const std::string_view name : names) {
        if (!options[at].starts_with(name)) continue;
        const std::size_t start = options[at].find_first_not_of(" =", name.size());
        if (start != std::string::npos) return options[at].substr(start);
        if (at + 1 < options.size()) return options[++at];
    }
    return std::nullopt;
}

bool names_a_file(std::string_view option) {
    return option.ends_with(".a") || option.ends_with(".o") || option.ends_with(".so") ||
           starts_with_any(option, {"@", "-L", "-imacros", "--options-file", "-optf", "-fprofile-use",
                                    "-fplugin", "-specs", "-Wp,", "-Xpreprocessor"});
}

std::string absolute_in(const Job& job, const std::string& path) {
    return (std::filesystem::path(job.folder) / path).lexically_normal();
}

/// Host code is built in a temporary folder, so what it links with needs a full path.
std::string with_full_path(const Job& job, const std::string& option) {
    if (option.starts_with('@')) return "@" + absolute_in(job, option.substr(1));
    if (option.starts_with('-')) return option;
    std::error_code error;
    const bool is_a_file =
        names_a_file(option) || (std::filesystem::path(option).has_extension() &&
                                 std::filesystem::is_regular_file(absolute_in(job, option), error));
    return is_a_file ? absolute_in(job, option) : option;
}

}  // namespace

std::optional<std::pair<HeaderName, std::size_t>> header_name_at(const Tokens& tokens, std::size_t first) {
    if (first >= tokens.size()) return std::nullopt;
    const std::string& text = tokens[first].text;
    if (text.size() > 2 && text.front() == '"' && text.back() == '"') {
        return std::pair{HeaderName{text.substr(1, text.size() - 2), true}, std::size_t{1}};
    }
    const auto open = tokens.begin() + static_cast<std::ptrdiff_t>(first);
    const auto close = std::find_if(open, tokens.end(), [](const Token& token) { return token.is(">"); });
    if (text != "<" || close == tokens.end()) return std::nullopt;
    return std::pair{HeaderName{spelling_of({open + 1, close}), false},
                     static_cast<std::size_t>(close - open + 1)};
}

std::vector<std::string> header_candidates(const HeaderName& header, const std::string& includer,
                                           const std::vector<std::string>& search_paths) {
    namespace fs = std::filesystem;
    std::vector<std::string> paths;
    if (header.quoted) paths.push_back((fs::path(includer).parent_path() / header.name).lexically_normal());
    for (const std::string& folder : search_paths)
        paths.push_back((fs::path(folder) / header.name).lexically_normal());
    return paths;
}

bool is_standard_header(std::string_view name) {
    constexpr std::string_view of_c =
        " assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign "
        "stdarg"
        " stdatomic stdbool stddef stdint stdio stdlib string tgmath threads time uchar wchar wctype ";
    constexpr std::string_view of_system =
        " alloca arm_neon arm_sve dlfcn emmintrin fcntl immintrin malloc omp omp_lib pmmintrin pthread sched"
        " smmintrin strings sys/mman sys/stat sys/time sys/types sys/wait unistd x86intrin xmmintrin ";
    constexpr std::string_view without_extension =
        " algorithm any array atomic barrier bit bitset charconv chrono compare complex concepts"
        " condition_variable deque exception execution filesystem format fstream functional future"
        " initializer_list iomanip iostream iterator latch limits list map memory mutex new numbers numeric"
        " optional ostream queue random ranges set span sstream stack stdexcept string string_view thread "
        "tuple"
        " type_traits unordered_map unordered_set utility valarray variant vector ";
    if (any_toolkit_lists(name, &ToolkitHeaders::names, &ToolkitHeaders::folders)) return true;
    if (!name.ends_with(".h")) {
        return is_listed(name, without_extension) ||
               (name.starts_with('c') && is_listed(name.substr(1), of_c));
    }
    name.remove_suffix(2);
    return is_listed(name, of_c) || is_listed(name, of_system);
}

bool configures_standard_headers(std::string_view name) {
    return is_listed(name, " NDEBUG DEBUG ") || starts_with_any(name, {"_", "PSTL_", "TBB_"}) ||
           any_toolkit_lists(name, &ToolkitHeaders::tested_macros, &ToolkitHeaders::tested_prefixes);
}

SortedOptions::SortedOptions(const Job& job, const std::vector<std::string>& options) {
    const auto add_folder = [&](const std::string& folder, std::string_view flag) {
        const bool is_absolute = folder.starts_with('/');
        if (is_absolute) for_compiler.push_back(fmt::format("{}{}", flag, folder));
        if (!is_absolute || flag == "-I") search_paths.push_back(folder);
    };
    for (const std::string& folder : job.include_paths) add_folder(folder, "-I");
    for (std::size_t k = 0; k < options.size(); ++k) {
        if (const auto folder = option_value(options, k, {"-I", "--include-path", "-iquote"})) {
            add_folder(*folder, "-I");
        } else if (const auto system = option_value(options, k, {"-isystem"})) {
            if (system->starts_with('/')) for_compiler.emplace_back("-isystem");
            add_folder(*system, "");
        } else if (const auto header = option_value(options, k, {"-include", "--pre-include"})) {
            forced_headers.push_back(*header);
        } else if (auto macro = option_value(options, k, {"-D", "--define-macro"})) {
            for_compiler.push_back("-D" + *macro);
            const std::size_t equals = macro->find('=');
            directives += fmt::format(
                "#define {}\n", equals == std::string::npos ? *macro + " 1" : macro->replace(equals, 1, " "));
        } else if (const auto name = option_value(options, k, {"-U", "--undefine-macro"})) {
            for_compiler.push_back("-U" + *name);
            directives += fmt::format("#undef {}\n", *name);
        } else if (const auto libraries = option_value(options, k, {"-L"})) {
            for_compiler.push_back("-L" + absolute_in(job, *libraries));
        } else {
            for_compiler.push_back(with_full_path(job, options[k]));
        }
    }
    reads_files = std::ranges::any_of(for_compiler, names_a_file);
}

}  // namespace tutti::detail::pp
