#include <fmt/core.h>
#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "core/hash.h"
#include "program/application.h"

namespace tutti::detail {
namespace {

/// Every rank holds them, and every build and run copies them.
constexpr std::size_t most_application_bytes = std::size_t{512} << 20;
constexpr std::size_t most_application_files = 100'000;

bool holds_an_earlier_build(const std::filesystem::path& path) {
    std::error_code error;
    return path.filename() == "__pycache__" || std::filesystem::exists(path / "CMakeCache.txt", error);
}

/// Such files change while a job is tuned, so its results would never resume.
bool is_left_by_tuning(const std::string& name) {
    for (const char* wildcard : {"*.h5", "*.h5.journal", "*.h5.lock", "*.h5.partial", "tutti-*.out",
                                 "tutti-*.sbatch", "slurm-*.out", "nohup.out"}) {
        if (::fnmatch(wildcard, name.c_str(), 0) == 0) return true;
    }
    return false;
}

std::vector<std::string> paths_matching(const std::string& folder, const std::string& wildcard) {
    std::string prefix;
    for (const char letter : wildcard.starts_with('/') ? "" : folder + "/") {
        if (letter != '/') prefix += '\\';
        prefix += letter;
    }
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, ::globfree);
    if (::glob((prefix + wildcard).c_str(), 0, nullptr, &found) != 0) return {};
    std::vector<std::string> paths;
    paths.reserve(found.gl_pathc);
    for (std::size_t k = 0; k < found.gl_pathc; ++k)
        paths.push_back(std::string(found.gl_pathv[k]).substr(prefix.empty() ? 0 : folder.size() + 1));
    return paths;
}

class FileGatherer {
public:
    explicit FileGatherer(const Job& job) : job_(job) {}

    void add_listed(const Expression& listed) {
        origin_ = listed.origin;
        const std::string key = std::filesystem::path(listed.text).lexically_normal();
        if (const auto given = job_.files.find(key); given != job_.files.end())
            return store(place_of_listed_file(key), {FolderEntry::Kind::executable, given->second});
        std::error_code error;
        if (std::filesystem::exists(in_job(key), error)) return add(in_job(key), place_of_listed_file(key));
        const std::vector<std::string> matches = paths_matching(job_.folder, listed.text);
        if (matches.empty())
            fail_at(origin_, fmt::format("cannot read '{}': no such file ({})", key, in_job(key).string()));
        for (const std::string& match : matches) {
            if (!is_passed_over(in_job(match))) add(in_job(match), place_of_listed_file(match));
        }
    }

    FolderImage files;

private:
    std::filesystem::path in_job(const std::string& key) const {
        return std::filesystem::path(job_.folder) / key;
    }

    /// Unless the job names it.
    bool is_passed_over(const std::filesystem::path& path) const {
        namespace fs = std::filesystem;
        const std::string name = path.filename();
        std::error_code error;
        if (!fs::is_regular_file(path, error) && !fs::is_directory(path, error)) return true;
        return name.starts_with('.') || name.ends_with('~') || is_left_by_tuning(name) ||
               holds_an_earlier_build(path) || fs::equivalent(path, job_.path, error);
    }

    void add(const std::filesystem::path& path, const std::string& place) {
        namespace fs = std::filesystem;
        std::error_code error;
        if (!fs::is_directory(path, error)) return add_file(path, place);
        const fs::path real = fs::canonical(path, error);
        // A link may lead back to a folder that holds it.
        if (std::ranges::count(open_folders_, real) > 0) return;
        if (!place.empty()) store(place, {FolderEntry::Kind::folder});
        const fs::directory_iterator entries(path, error);
        if (error) fail_at(origin_, fmt::format("cannot read '{}': {}", path.string(), error.message()));
        open_folders_.push_back(real);
        for (const fs::directory_entry& entry : entries) {
            if (!is_passed_over(entry.path())) add(entry.path(), fs::path(place) / entry.path().filename());
        }
        open_folders_.pop_back();
    }

    void add_file(const std::filesystem::path& path, const std::string& place) {
        std::error_code error;
        const std::uintmax_t size = std::filesystem::file_size(path, error);
        if (error) fail_at(origin_, fmt::format("cannot read '{}': it is no plain file", path.string()));
        if (size > room_) refuse(fmt::format("{} MiB", most_application_bytes >> 20));
        try {
            store(place, read_folder_entry(path, room_));
        } catch (const InputError& cause) {
            fail_at(origin_, cause.what());
        }
    }

    void store(const std::string& place, FolderEntry entry) {
        if (const auto known = files.find(place); known != files.end()) {
            if (known->second == entry) return;
            fail_at(origin_, fmt::format("two different files would both be copied to '{}'", place));
        }
        if (files.size() == most_application_files) refuse(fmt::format("{} files", most_application_files));
        room_ -= std::min(room_, entry.bytes.size());
        files[place] = std::move(entry);
    }

    [[noreturn]] void refuse(const std::string& limit) const {
        fail_at(origin_,
                fmt::format("'files' holds more than the limit of {}; leave large data where it is, and "
                            "name it in a command as {{job.folder}}/NAME",
                            limit));
    }

    const Job& job_;
    Origin origin_;
    std::size_t room_ = most_application_bytes;
    std::vector<std::filesystem::path> open_folders_;
};

}  // namespace

std::string place_of_listed_file(const std::string& path) {
    const std::filesystem::path normal = (std::filesystem::path(path) / "").lexically_normal();
    const std::filesystem::path plain = normal.has_filename() ? normal : normal.parent_path();
    const bool is_outside = plain.is_absolute() || (!plain.empty() && *plain.begin() == "..");
    const std::string place = is_outside ? plain.filename() : plain;
    return place == "." || place == ".." ? "" : place;
}

void bundle_application(Job& job) {
    Application& application = job.application.value();
    FileGatherer gatherer(job);
    for (const Expression& listed : application.listed_files) gatherer.add_listed(listed);
    for (const auto& [written, right] : application.expect_files) {
        if (interpolated_parts(right).empty()) gatherer.add_listed(right);
    }
    application.files = std::move(gatherer.files);
    application.files_hash = hash_of(pack_folder(application.files));
}

}  // namespace tutti::detail
