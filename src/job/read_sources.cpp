#include <fmt/core.h>

#include <algorithm>

#include "job/languages.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

Language language_by_extension(const Node& node, const std::vector<std::string>& files) {
    std::optional<Language> language;
    for (const std::string& file : files) {
        const auto own = language_of_file(file);
        if (own && language && own != language) node.fail("these files differ in language: set 'language'");
        if (own) language = own;
    }
    if (!language) {
        node.fail(fmt::format("the extension of '{}' tells no language: set 'language' to one of {}",
                              files[0], join(language_names(), ", ")));
    }
    return *language;
}

Source source_in_files(const Node& node, std::optional<Language> language) {
    Source source;
    for (const Node* element : node.elements()) {
        const std::string file = file_key(*element);
        if (lists_name(source.files, file)) element->fail(fmt::format("'{}' is listed twice", file));
        source.files.push_back(file);
    }
    if (source.files.empty()) node.fail_wanting("one or more files");
    source.language = language ? *language : language_by_extension(node, source.files);
    return source;
}

std::vector<Source> sources_by_backend(const Node& table, std::optional<Language> language) {
    table.allow_only(backend_names());
    std::vector<Source> sources;
    for (const Node& entry : table.entries()) {
        const BackendTraits& backend = *find_backend(entry.key);
        std::optional<Language> own;
        if (!backend.is_cpu) own = backend.languages.front().language;
        const std::optional<Language> told =
            entry.holds<std::string>() ? language_of_file(entry.text()) : own;
        if (told && traits_of(*told).python && backend_of(*told) == backend.backend) own = told;
        if (language && backend_of(*language) == backend.backend) own = language;
        sources.push_back(source_in_files(entry, own));
        if (backend_of(sources.back().language) != backend.backend) {
            entry.fail(
                fmt::format("the host's file must be {}; set 'language' if it is", cpu_language_titles()));
        }
    }
    if (sources.empty()) table.fail("'file' names no file");
    if (language && std::ranges::find(sources, *language, &Source::language) == sources.end()) {
        table.fail("no backend in 'file' takes the given 'language'");
    }
    return sources;
}

Source generated_source(const Node& table, std::optional<Language> language) {
    const Node& generator = table.at("generator");
    table.refuse({"file"}, "cannot go with 'generator'");
    if (!language) generator.fail("'generator' needs a 'language'");
    if (!generator.is_list() || generator.children.empty()) {
        generator.fail_wanting("a list of words, such as [\"python3\", \"make.py\"]");
    }
    return {.language = *language, .generator = generator.texts()};
}

std::vector<Expression> option_list(const Node& node) {
    std::vector<Expression> options;
    for (const Node* element : node.elements()) options.push_back({element->text(), element->origin});
    return options;
}

void read_options(const Node& node, std::vector<Source>& sources) {
    if (!node.is_table()) {
        for (Source& source : sources) source.options = option_list(node);
        return;
    }
    node.allow_only(backend_names());
    for (const Node& entry : node.entries()) {
        const auto source = std::ranges::find(
            sources, entry.key, [](const Source& s) { return name_of(backend_of(s.language)); });
        if (source == sources.end())
            entry.fail(fmt::format("there is no {} source for these options", entry.key));
        source->options = option_list(entry);
    }
}

void read_compiler(const Node& node, std::vector<Source>& sources) {
    const auto has_choice = [](const LanguageTraits& traits) {
        return !traits.compilers.empty() || traits.python;
    };
    const auto source = std::ranges::find_if(
        sources, [&](const Source& each) { return has_choice(traits_of(each.language)); });
    if (source == sources.end())
        node.fail(fmt::format("'compiler' is for {} kernels", language_titles(has_choice, "and")));
    if (traits_of(source->language).python) {
        source->compiler = node.text();
        return;
    }
    std::vector<std::string> names;
    for (const CompilerTraits& compiler : traits_of(source->language).compilers)
        names.push_back(compiler.name);
    source->compiler = names[node.choice(names)];
}

}  // namespace

std::vector<Source> read_sources(const Node& table, const Code* fallback) {
    std::optional<Language> language;
    if (const Node* node = table.find("language"))
        language = all_languages().at(node->choice(language_names()))->language;
    std::vector<Source> sources;
    if (table.find("generator") != nullptr) {
        sources = {generated_source(table, language)};
    } else if (fallback != nullptr && table.find("file") == nullptr) {
        table.refuse({"language"}, "needs a 'file'");
        sources = fallback->sources;
    } else if (const Node& file = table.at("file"); file.is_table()) {
        sources = sources_by_backend(file, language);
    } else {
        sources = {source_in_files(file, language)};
    }
    if (const Node* options = table.find("options")) read_options(*options, sources);
    if (const Node* compiler = table.find("compiler")) read_compiler(*compiler, sources);
    return sources;
}

}  // namespace tutti::detail
