#include "backends/outside_headers.h"

#include <filesystem>

#include "backends/traits.h"
#include "core/files.h"
#include "program/includes.h"

namespace tutti::detail {

std::set<std::string> headers_named_in(std::string_view text) {
    constexpr std::string_view word = "include";
    std::set<std::string> names;
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        const std::size_t open = text.find_first_not_of(" \t(", at + word.size());
        if (open == std::string_view::npos || (text[open] != '<' && text[open] != '"')) continue;
        const std::size_t close = text.find_first_of(">\"\t\n", open + 1);
        if (close != std::string_view::npos && close > open + 1 && (text[close] == '>' || text[close] == '"'))
            names.emplace(text.substr(open + 1, close - open - 1));
    }
    return names;
}

std::vector<std::string> option_values(const std::vector<std::string>& options, std::string_view name) {
    std::vector<std::string> values;
    for (std::size_t k = 0; k < options.size(); ++k) {
        if (!options[k].starts_with(name)) continue;
        const std::size_t start = options[k].find_first_not_of(" =", name.size());
        if (start != std::string::npos) {
            values.push_back(options[k].substr(start));
        } else if (k + 1 < options.size()) {
            values.push_back(options[++k]);
        }
    }
    return values;
}

std::vector<CompilerInput> device_compiler_inputs(const Program& program) {
    std::vector<CompilerInput> inputs;
    std::vector<std::string> folders = option_values(program.options, "-I");
    if (traits_of(program.language).compiles_through_driver) {
        // Drivers search the working folder, and take options from the environment.
        folders.insert(folders.begin(), ".");
        for (const char* variable : {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS_APPEND"})
            inputs.push_back({.names = {variable}});
    }
    struct Includer {
        std::string text;
        std::string folder;  ///< Empty for the program itself.
    };
    std::set<std::string> seen;
    for (std::vector<Includer> waiting{{program.source}}; !waiting.empty();) {
        const Includer includer = std::move(waiting.back());
        waiting.pop_back();
        for (const std::string& name : headers_named_in(includer.text)) {
            CompilerInput input{.names = {name}, .places = folders};
            if (!includer.folder.empty()) input.places.insert(input.places.begin(), includer.folder);
            if (name.starts_with('/')) input.places = {"/"};
            const std::string path = std::filesystem::path(input.find()).lexically_normal();
            if (input.places.empty() || (path.empty() ? !includer.folder.empty() : !seen.insert(path).second))
                continue;
            inputs.push_back(std::move(input));
            if (path.empty() || pp::is_standard_header(name)) continue;
            waiting.push_back({read_file(path), std::filesystem::absolute(path).parent_path()});
        }
    }
    return inputs;
}

void add_inputs(Binary& binary, const std::vector<CompilerInput>& inputs) {
    std::set<std::string> distinct;
    for (const CompilerInput& input : inputs) distinct.insert(input.text());
    for (const std::string& text : distinct) binary.inputs.emplace_back(text, "");
}

}  // namespace tutti::detail
