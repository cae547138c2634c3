#include "program/header_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/files.h"
#include "job/problem.h"
#include "job/sections.h"
#include "program/includes.h"
#include "program/scanned_file.h"

namespace tutti::detail {
namespace {

namespace fs = std::filesystem;

/// What an option can come out as, over the values of the names in it.
std::vector<std::string> spellings_of(const Job& job, const Expression& option, Backend backend) {
    std::set<std::string> names;
    for (const Expression& part : interpolated_parts(option)) {
        for (const std::string& name : names_in(part)) names.insert(name);
    }
    std::vector<const Parameter*> varied;
    for (const auto* list : {&job.constants, &job.parameters}) {
        for (const Parameter& parameter : *list) {
            if (names.contains(parameter.name)) varied.push_back(&parameter);
        }
    }
    Scope scope = scope_of({}, generic_device(backend));
    std::vector<std::string> spellings;
    constexpr std::size_t most_combinations = 1024;
    for (std::size_t combination = 0; combination < most_combinations; ++combination) {
        std::size_t rest = combination;
        for (const Parameter* parameter : varied) {
            scope.values[parameter->name] = parameter->values.at(rest % parameter->values.size());
            rest /= parameter->values.size();
        }
        if (rest > 0) break;
        try {
            spellings.push_back(interpolate(option, scope));
        } catch (const InputError&) {
            continue;  // The restrictions may rule this combination out.
        }
    }
    return spellings;
}

class HeaderSearch {
public:
    HeaderSearch(Job& job, const Source& source) : job_(job), source_(source) {}

    void run() {
        read_options();
        for (const std::string& path : source_.files) add(path);
        for (const std::string& header : forced_headers_) add_matches({header, true}, "");
        if (!source_.generator.empty()) {
            for (const std::string& word : source_.generator) {
                const auto script = job_.files.find(fs::path(word).lexically_normal());
                mentions_ += script == job_.files.end() ? word : script->second;
            }
            guessing_in_.insert("");
        }
        for (std::size_t known = SIZE_MAX; known != seen_.size();) {
            while (!waiting_.empty()) scan_next();
            known = seen_.size();
            if (!guessing_in_.empty()) guess();
        }
    }

private:
    void read_options() {
        std::vector<std::string> options;
        for (const Expression& option : source_.options) {
            const std::string flag = options.empty() ? "" : options.back();
            const bool takes_a_path = flag == "-I" || flag == "-isystem" || flag == "-include";
            for (std::string& spelling : spellings_of(job_, option, backend_of(source_.language))) {
                if (takes_a_path && options.back() != flag) options.push_back(flag);
                options.push_back(std::move(spelling));
            }
        }
        const pp::SortedOptions sorted(job_, options);
        for (const std::string& folder : std::set(sorted.search_paths.begin(), sorted.search_paths.end())) {
            if (!belongs_to_the_system(folder)) search_paths_.push_back(folder);
        }
        forced_headers_ = sorted.forced_headers;
        mentions_ = sorted.directives;
        for (const Parameter& parameter : job_.parameters) {
            for (const Value& value : parameter.values) {
                if (const auto* text = std::get_if<std::string>(&value))
                    mentions_ += fmt::format("\n\"{0}\"\n{0}\n", *text);
            }
        }
    }

    /// Such headers only work from where they are installed.
    static bool belongs_to_the_system(const std::string& folder) {
        if (folder.starts_with("/usr/include") || folder.starts_with("/usr/lib")) return true;
        return folder.starts_with('/') &&
               std::ranges::any_of(all_backends(), [&](const BackendTraits& backend) {
                   const std::string& landmark = backend.headers.landmark;
                   std::error_code error;
                   return !landmark.empty() && (fs::exists(fs::path(folder) / landmark, error) ||
                                                fs::exists(fs::path(folder) / ".." / landmark, error));
               });
    }

    void add(const std::string& path) {
        if (!seen_.insert(path).second) return;
        constexpr std::size_t most_headers = 10'000;
        if (seen_.size() > most_headers)
            fail_at({job_.path}, fmt::format("its sources include over {} files", most_headers));
        if (!job_.files.contains(path))
            job_.files[path] = pp::plain_text(read_file(path_in_job(job_, path), source_size_limit));
        waiting_.push_back(path);
    }

    /// Configurations may search different folders, so every match is taken.
    void add_matches(const pp::HeaderName& header, const std::string& includer) {
        for (const std::string& path : pp::header_candidates(header, includer, search_paths_)) {
            std::error_code error;
            if (job_.files.contains(path) || fs::is_regular_file(path_in_job(job_, path), error)) add(path);
        }
    }

    void scan_next() {
        const std::string path = std::move(waiting_.back());
        waiting_.pop_back();
        const pp::ScannedFile file(path, job_.files.at(path), traits_of(source_.language).syntax.is_c_like);
        mentions_ += file.text;
        for (const pp::Piece& piece : file.pieces) {
            if (piece.directive == "include") {
                const auto header = pp::header_name_at(piece.tokens, 0);
                if (header) add_matches(header->first, path);
                if (!header) guessing_in_.insert(path);
            }
            for (std::size_t k = 0; k < piece.tokens.size(); ++k) {
                const auto header = piece.tokens[k].is("__has_include")
                                        ? pp::header_name_at(piece.tokens, k + 2)
                                        : std::nullopt;
                if (header) add_matches(header->first, path);
            }
        }
    }

    /// Macros and generators can name any header. These are the ones whose names the job mentions.
    void guess() {
        std::set<std::string> folders(search_paths_.begin(), search_paths_.end());
        const pp::Tokens tokens = pp::tokenize(mentions_);
        for (const std::string& includer : guessing_in_) {
            folders.insert(fs::path(includer).parent_path());
            for (std::size_t k = 0; k < tokens.size(); ++k) {
                const auto header =
                    tokens[k].kind == pp::Token::Kind::string ? pp::header_name_at(tokens, k) : std::nullopt;
                if (header && looks_like_code(header->first.name)) add_matches(header->first, includer);
            }
        }
        for (const std::string& folder : folders) guess_in(folder, 0);
    }

    void guess_in(const fs::path& folder, int depth) {
        constexpr int deepest_folder = 4;
        std::error_code error;
        for (const fs::directory_entry& entry : fs::directory_iterator(path_in_job(job_, folder), error)) {
            const std::string name = entry.path().filename();
            // Up to a suffix that may be pasted on, as in tile_16.h.
            const std::string stem = name.substr(0, name.find_first_of("._-0123456789", 1));
            if (!is_mentioned(stem)) continue;
            if (entry.is_directory(error) && depth < deepest_folder) guess_in(folder / name, depth + 1);
            const bool is_wanted = looks_like_a_header(name) || (looks_like_code(name) && is_mentioned(name));
            if (is_wanted && entry.is_regular_file(error)) add((folder / name).lexically_normal());
        }
    }

    bool is_mentioned(const std::string& name) const { return mentions_.find(name) != std::string::npos; }

    /// Of any language, since one may include another's files.
    static bool has_extension(const fs::path& path, std::vector<std::string> LanguageTraits::*extensions) {
        const std::string extension = path.extension();
        return std::ranges::any_of(all_languages(), [&](const LanguageTraits* traits) {
            return lists_name(traits->*extensions, extension);
        });
    }
    static bool looks_like_a_header(const fs::path& path) {
        return has_extension(path, &LanguageTraits::header_extensions);
    }
    static bool looks_like_code(const fs::path& path) {
        return looks_like_a_header(path) || has_extension(path, &LanguageTraits::included_source_extensions);
    }

    Job& job_;
    const Source& source_;
    std::vector<std::string> search_paths_;
    std::vector<std::string> forced_headers_;
    std::set<std::string> seen_;
    std::vector<std::string> waiting_;
    std::set<std::string> guessing_in_;
    std::string mentions_;
};

}  // namespace

std::string path_in_job(const Job& job, const std::string& key) { return fs::path(job.folder) / key; }

void bundle_headers(Job& job, const Source& source) { HeaderSearch(job, source).run(); }

}  // namespace tutti::detail
