#include "backends/host/host_inputs.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>
#include <utility>

#include "backends/outside_headers.h"

namespace tutti::detail {
namespace {

using Folders = std::vector<std::string>;
using InputKind = CompilerInput::Kind;

Folders joined_folders(std::initializer_list<Folders> lists) {
    Folders all;
    for (const Folders& list : lists) all.insert(all.end(), list.begin(), list.end());
    return all;
}

/// The program's own files and the tools' temporary ones are relative, or gone by now.
bool is_lasting_file(const std::string& path) {
    std::error_code error;
    return path.starts_with('/') && std::filesystem::is_regular_file(path, error);
}

std::set<std::string> files_in_make_rules(const std::string& rules) {
    std::set<std::string> words;
    std::string word;
    for (std::size_t k = 0; k < rules.size(); ++k) {
        const std::string_view pair = std::string_view(rules).substr(k, 2);
        if (pair == "\\ " || pair == "\\#" || pair == "$$") {
            word += rules[++k];
        } else if (rules[k] == ' ' || rules[k] == '\n') {
            words.insert(std::exchange(word, ""));
        } else {
            word += rules[k];
        }
    }
    std::erase_if(words, [](const std::string& path) { return !is_lasting_file(path); });
    return words;
}

/// Linkers write "file", "-lx (file)", "(archive)member" or "archive(member)".
std::set<std::string> files_in_trace(const std::string& trace) {
    std::set<std::string> files;
    std::istringstream lines(trace);
    for (std::string line; std::getline(lines, line);) {
        line.erase(0, line.find('/'));
        for (const std::string& path :
             {line, line.substr(0, line.rfind(')')), line.substr(0, line.rfind('('))}) {
            if (is_lasting_file(path)) files.insert(path);
        }
    }
    return files;
}

/// Such as further options, specs, plug-ins, profiles and linker scripts, which no tool reports.
std::set<std::string> files_in_options(const std::vector<std::string>& options) {
    std::set<std::string> files;
    for (const std::string& option : options) {
        std::istringstream pieces(option);
        for (std::string piece; std::getline(pieces, piece, ',');) {
            if (is_lasting_file(piece.erase(0, piece.find('/')))) files.insert(piece);
        }
    }
    return files;
}

CompilerInput fixed_input(InputKind kind, const std::filesystem::path& path) {
    return {kind, {path.filename()}, {path.parent_path()}};
}

bool is_runtime_library(const std::string& stem) {
    static const std::set<std::string> stems{
        "libatomic", "libc",   "libcuda",    "libcudadevrt", "libcudart", "libcudart_static",
        "libdl",     "libgcc", "libgcc_s",   "libgfortran",  "libgomp",   "libm",
        "libmvec",   "libomp", "libpthread", "libquadmath",  "librt",     "libstdc++"};
    return stems.contains(stem);
}

/// Works out which search led to a file. Where none fits, the file is taken by its full path.
class InputSorter {
public:
    InputSorter(const Program& program, const SystemFolders& system, const std::string& header_variable)
        : system_(system),
          named_headers_(headers_named_in(program.source)),
          header_places_(joined_folders({option_values(program.options, "-I"),
                                         {"$CPATH"},
                                         option_values(program.options, "-isystem"),
                                         {"$" + header_variable}})),
          library_places_(joined_folders({option_values(program.options, "-L"), {"$LIBRARY_PATH"}})) {
        for (const std::string& name : option_values(program.options, "-l"))
            named_libraries_.insert(name.starts_with(':') ? name.substr(1, name.find('.') - 1)
                                                          : "lib" + name);
    }

    CompilerInput header(const std::filesystem::path& path) const {
        std::filesystem::path name;
        for (std::filesystem::path rest = path; rest.has_relative_path(); rest = rest.parent_path()) {
            name = name.empty() ? rest.filename() : rest.filename() / name;
            for (const std::string& folder : system_.headers) {
                if (folder == local_headers || !is_same_file(folder / name, path)) continue;
                const InputKind kind =
                    named_headers_.contains(name) ? InputKind::standard : InputKind::internal;
                return checked({kind, {name}, joined_folders({header_places_, {folder}})}, path);
            }
            CompilerInput own = any_header(name);
            if (is_same_file(own.find(), path)) return own;
        }
        return fixed_input(is_in_system_library_folder(path) || path.string().starts_with("/usr/include/")
                               ? InputKind::internal
                               : InputKind::own,
                           path);
    }

    /// A header that is nowhere matters too, since it may come.
    void add_missing_headers(std::vector<CompilerInput>& inputs) const {
        for (const std::string& name : named_headers_) {
            if (CompilerInput input = any_header(name); input.find().empty())
                inputs.push_back(std::move(input));
        }
    }

    void add_library(const std::filesystem::path& path, std::vector<CompilerInput>& inputs) const {
        const std::string file = path.filename();
        const std::string stem = file.substr(0, file.find('.'));
        const bool is_named = named_libraries_.contains(stem);
        const bool is_the_systems = is_in_system_library_folder(path);
        InputKind kind = is_the_systems && !is_named ? InputKind::internal : InputKind::own;
        if (is_runtime_library(stem) && (is_the_systems || !is_named))
            kind = is_named ? InputKind::standard : InputKind::internal;

        const Folders last = kind == InputKind::own ? system_.libraries : Folders{path.parent_path()};
        CompilerInput input{kind, {stem + ".so", stem + ".a"}, joined_folders({library_places_, last})};
        if (!is_same_file(input.find(), path)) input.names = {file};
        inputs.push_back(checked(std::move(input), path));
        if (kind != InputKind::own || file.find(".so") == std::string::npos) return;
        // The loader may take another copy than the linker did.
        inputs.push_back({kind, {file}, joined_folders({{"$LD_LIBRARY_PATH"}, inputs.back().places})});
    }

private:
    /// Compilers search it by themselves, but users fill it.
    static constexpr std::string_view local_headers = "/usr/local/include";

    static CompilerInput checked(CompilerInput input, const std::string& path) {
        return is_same_file(input.find(), path) ? std::move(input) : fixed_input(input.kind, path);
    }

    CompilerInput any_header(const std::string& name) const {
        return {InputKind::own, {name}, joined_folders({header_places_, system_.headers})};
    }

    bool is_in_system_library_folder(const std::filesystem::path& path) const {
        return std::ranges::any_of(system_.libraries, [&](const std::string& folder) {
            return is_same_file(folder, path.parent_path());
        });
    }

    const SystemFolders& system_;
    std::set<std::string> named_headers_;
    std::set<std::string> named_libraries_;
    Folders header_places_;
    Folders library_places_;
};

}  // namespace

SystemFolders::SystemFolders(const std::string& verbose_output) {
    const auto add = [](Folders& folders, const std::string& folder) {
        std::error_code error;
        const std::string real = std::filesystem::canonical(folder, error);
        if (folder.starts_with('/') && !error && std::ranges::count(folders, real) == 0)
            folders.push_back(real);
    };
    std::istringstream lines(verbose_output);
    bool is_in_list = false;
    for (std::string line; std::getline(lines, line);) {
        if (is_in_list && line.starts_with(' ')) {
            add(headers, line.substr(1));
            continue;
        }
        is_in_list = line.starts_with("#include <...>");
        std::istringstream list(line.starts_with("libraries: =") ? line.substr(line.find('=') + 1) : "");
        for (std::string folder; std::getline(list, folder, ':');) add(libraries, folder);
    }
    for (const char* folder : {"/usr/lib64", "/lib64", "/usr/lib", "/lib"}) add(libraries, folder);
}

const std::vector<std::string>& search_variables() {
    static const std::vector<std::string> names{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                                "LIBRARY_PATH"};
    return names;
}

std::vector<CompilerInput> host_compiler_inputs(const Program& program, const ToolReports& reports,
                                                const SystemFolders& system,
                                                const std::string& header_variable) {
    const InputSorter sorter(program, system, header_variable);
    const std::set<std::string> in_options = files_in_options(program.options);
    std::vector<CompilerInput> inputs;
    inputs.reserve(in_options.size());
    for (const std::string& path : in_options) inputs.push_back(fixed_input(InputKind::own, path));
    for (const std::string& path : files_in_make_rules(reports.make_rules)) {
        if (!in_options.contains(path)) inputs.push_back(sorter.header(path));
    }
    sorter.add_missing_headers(inputs);
    for (const std::string& path : files_in_trace(reports.linker_trace)) {
        if (!in_options.contains(path)) sorter.add_library(path, inputs);
    }
    for (const std::string& name : search_variables()) inputs.push_back({InputKind::internal, {name}});
    for (const char* name : {"LD_RUN_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"})
        inputs.push_back({InputKind::internal, {name}});
    return inputs;
}

}  // namespace tutti::detail
