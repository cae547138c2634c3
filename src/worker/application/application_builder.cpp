#include "worker/application/application_builder.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "core/files.h"
#include "job/languages.h"
#include "program/application.h"
#include "program/compiler_inputs.h"
#include "worker/application/kept_command.h"

namespace tutti::detail {
namespace {

/// It goes from rank to rank in one message.
constexpr std::size_t most_built_bytes = std::size_t{1} << 30;

/// The compiler's words come first: a summary shows a message's first line, and make ends with its own.
Binary failed_build(const std::vector<std::string>& command, const KeptResult& result) {
    if (!result.has_started)
        return {.status = Status::compile_error, .message = result.ending, .reusable = false};
    const auto says = [&](std::string_view text) { return result.errors.find(text) != std::string::npos; };
    constexpr std::size_t most_shown = 3000;
    const std::size_t error = result.errors.find("error");
    std::string words = result.last_words();
    if (error != std::string::npos) {
        words = result.errors.substr(result.errors.rfind('\n', error) + 1, most_shown);
        words.erase(words.find_last_not_of('\n') + 1);
    } else {
        words.erase(0, 2);
    }
    return {
        .status = Status::compile_error,
        .message = fmt::format("{}{}{} {}", words, words.empty() ? "" : "\n", command.front(), result.ending),
        // Only a diagnostic about a source is sure to come again.
        .reusable = says(": error") && !says("fatal error") && !says("No such file") && !says("collect2") &&
                    !says("internal compiler error")};
}

bool is_kept(const std::string& name, const BuildRecipe& recipe) {
    return recipe.keep.empty() || std::ranges::any_of(recipe.keep, [&](std::string wildcard) {
               if (wildcard.ends_with('/')) wildcard.pop_back();
               return ::fnmatch(wildcard.c_str(), name.c_str(), FNM_LEADING_DIR) == 0;
           });
}

/// A link into the folder must follow it to where the run is.
FolderEntry link_entry(const std::filesystem::path& link, const std::string& folder) {
    const std::filesystem::path target = std::filesystem::read_symlink(link);
    const bool is_inside = target.string().starts_with(folder + "/");
    return {FolderEntry::Kind::link, is_inside ? target.lexically_relative(link.parent_path()) : target};
}

FolderImage built_files(const std::string& folder, const FolderImage& given, const BuildRecipe& recipe) {
    FolderImage built;
    std::size_t room = most_built_bytes;
    for (const auto& found : std::filesystem::recursive_directory_iterator(folder)) {
        const std::string name = found.path().lexically_relative(folder);
        if (!is_kept(name, recipe)) continue;
        FolderEntry entry{FolderEntry::Kind::folder};
        if (found.is_symlink()) {
            entry = link_entry(found.path(), folder);
        } else if (found.is_regular_file()) {
            if (found.file_size() > room) {
                throw InputError(
                    fmt::format("the build made more than the limit of {} MiB; name what a run "
                                "needs in 'keep'",
                                most_built_bytes >> 20));
            }
            entry = read_folder_entry(found.path(), room);
        } else if (!found.is_directory()) {
            continue;
        }
        if (const auto before = given.find(name); before != given.end() && before->second == entry) continue;
        room -= std::min(room, entry.bytes.size());
        built[name] = std::move(entry);
    }
    return built;
}

/// A source or library that a command names by its whole path is watched like a header from outside a job.
void note_outside_files(const std::vector<std::string>& command, Binary& binary) {
    for (const std::string& word : command) {
        const std::filesystem::path path = word;
        if (!path.is_absolute() || (!language_of_file(word) && path.extension() != ".a")) continue;
        binary.inputs.emplace_back(
            CompilerInput{.names = {path.filename()}, .places = {path.parent_path()}}.text(), "");
    }
}

class ApplicationBuilder final : public Compiler {
public:
    Binary compile(const Program& program) override {
        const TemporaryFolder scratch;
        const std::string folder = std::filesystem::canonical(scratch.path());
        const FolderImage given = unpack_folder(program.source);
        write_folder(given, folder);
        Variables environment{{"PWD", folder}};
        environment.insert(environment.end(), program.recipe.environment.begin(),
                           program.recipe.environment.end());
        Binary binary;
        for (const std::vector<std::string>& command : program.recipe.commands) {
            const KeptResult result = run_kept({command, environment, folder});
            if (result.succeeded) continue;
            binary = failed_build(command, result);
            break;
        }
        if (binary.status == Status::ok)
            binary.image = pack_folder(built_files(folder, given, program.recipe));
        for (const std::vector<std::string>& command : program.recipe.commands)
            note_outside_files(command, binary);
        return binary;
    }
};

}  // namespace

std::unique_ptr<Compiler> make_application_builder() { return std::make_unique<ApplicationBuilder>(); }

}  // namespace tutti::detail
