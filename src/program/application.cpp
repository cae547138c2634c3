#include "program/application.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/hash.h"
#include "job/document.h"
#include "job/problem.h"

namespace tutti::detail {
namespace {

std::string filled_word(const Expression& word, const Scope& scope) {
    std::string text = interpolate(word, scope);
    if (text.find('\0') != std::string::npos)
        fail_at(word.origin, "a command or a variable cannot hold a zero byte");
    return text;
}

std::string typed_word(const std::string& word) {
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("%+,-./:=@_").find(static_cast<char>(letter)) != std::string::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    return quoted + "'";
}

std::string hash_of_templates(const std::vector<Expression>& templates) {
    Hasher hasher;
    for (const Expression& each : templates) hasher.add(each.text);
    return hasher.digest();
}

std::string hash_of_templates(const NamedTemplates& templates) {
    std::map<std::string, std::string> sorted;
    for (const auto& [name, value] : templates) sorted[name] = value.text;
    Hasher hasher;
    for (const auto& [name, text] : sorted) hasher.add(name).add(text);
    return hasher.digest();
}

}  // namespace

Scope application_scope(const Job& job, const NamedValues& constants, const NamedValues& configuration,
                        const DeviceModel& device) {
    Scope scope = scope_of(constants, device);
    scope.add(configuration).values["job.folder"] = job.folder;
    return scope;
}

std::vector<std::string> filled_command(const CommandTemplate& command, const Scope& scope) {
    std::vector<std::string> words;
    for (const Expression& word : command) {
        std::string text = filled_word(word, scope);
        if (!text.empty() || word.empty()) words.push_back(std::move(text));
    }
    return words;
}

Variables filled_variables(const NamedTemplates& variables, const Scope& scope) {
    Variables filled;
    for (const auto& [name, value] : variables) filled.emplace_back(name, filled_word(value, scope));
    return filled;
}

Program application_program(const Job& job, const NamedValues& constants, const NamedValues& configuration,
                            const DeviceModel& device, const std::string& toolchain) {
    const Application& application = job.application.value();
    const Scope scope = application_scope(job, constants, configuration, device);
    Program program{.language = application_language(), .toolchain = toolchain};
    BuildRecipe& recipe = program.recipe;
    recipe.environment = filled_variables(application.build_environment, scope);
    recipe.keep = application.keep;
    Hasher key;
    key.add(name_of(program.language)).add(toolchain).add(application.files_hash);
    for (const CommandTemplate& command : application.build) {
        std::vector<std::string> words = filled_command(command, scope);
        if (words.empty()) continue;
        key.add(command_line_text(words, recipe.environment));
        recipe.commands.push_back(std::move(words));
    }
    for (const std::string& kept : recipe.keep) key.add("keep").add(kept);
    if (!recipe.commands.empty()) program.source = pack_folder(application.files);
    program.key = key.digest();
    return program;
}

std::string command_line_text(const std::vector<std::string>& words, const Variables& variables) {
    std::vector<std::string> typed;
    for (const auto& [name, value] : variables) {
        if (!value.empty()) typed.push_back(name + "=" + typed_word(value));
    }
    for (const std::string& word : words) typed.push_back(typed_word(word));
    return join(typed, " ");
}

void fingerprint_application(const Application& application, std::map<std::string, std::string>& hashes) {
    for (const auto& [name, entry] : application.files) {
        if (entry.kind != FolderEntry::Kind::folder) hashes["file " + name] = hash_of(entry.bytes);
    }
    Hasher build;
    for (const CommandTemplate& command : application.build) build.add(hash_of_templates(command));
    hashes["the build command"] = build.add(hash_of_templates(application.build_environment)).digest();
    hashes["the run command"] =
        Hasher().add(hash_of_templates(application.run)).add(application.input.text).digest();
    hashes["the run's environment"] = hash_of_templates(application.environment);
    hashes["the pattern of the time"] =
        Hasher().add(application.time.text).add(to_text(Value(application.ms_per_time_unit))).digest();
    hashes["the patterns of the metrics"] = hash_of_templates(application.metrics);
    hashes["the verification of the output"] =
        Hasher()
            .add(hash_of_templates(application.expect))
            .add(hash_of_templates(application.expect_files))
            .add(fmt::format("{} {}", application.rtol, application.atol))
            .add(hash_of_templates(application.verify))
            .digest();
}

}  // namespace tutti::detail
