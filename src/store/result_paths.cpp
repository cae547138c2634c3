#include "store/result_paths.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/error.h"
#include "core/files.h"

namespace tutti::detail {
namespace {

std::string follow_links(std::filesystem::path path) {
    constexpr int most_links = 40;
    std::error_code ignored;
    for (int links = 0; links < most_links && std::filesystem::is_symlink(path, ignored); ++links) {
        path = path.parent_path() / std::filesystem::read_symlink(path);
    }
    return path;
}

}  // namespace

ResultPaths::ResultPaths(const std::string& path)
    : snapshot(follow_links(path)),
      journal(snapshot + ".journal"),
      lock(snapshot + ".lock"),
      partial(snapshot + ".partial") {
    if (path.empty()) throw InputError("the name of the results file is empty");
    std::error_code ignored;
    const auto status = std::filesystem::status(path, ignored);
    if (exists(status) && !is_regular_file(status)) fail_at({path}, "results must be a regular file");
}

void publish_partial(const ResultPaths& paths, const std::string& target) {
    const FileDescriptor file(::open(paths.partial.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || ::fsync(file.get()) != 0 || ::rename(paths.partial.c_str(), target.c_str()) != 0) {
        fail_with_errno("cannot write " + target);
    }
    // Some file systems cannot sync a folder, and the rename has happened either way.
    const auto parent = std::filesystem::absolute(target).parent_path();
    const FileDescriptor folder(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder) ::fsync(folder.get());
}

std::size_t read_at(int descriptor, std::uint64_t offset, char* into, std::size_t size) {
    std::size_t done = 0;
    while (const ssize_t count = ::pread(descriptor, into + done, size - done, offset + done)) {
        if (count < 0 && errno != EINTR)
            throw InputError(std::string("cannot read: ") + std::strerror(errno));
        if (count > 0) done += count;
    }
    return done;
}

void remove_if_present(const std::string& path) {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_with_errno("cannot remove " + path);
}

bool is_present(const std::string& path) { return ::access(path.c_str(), F_OK) == 0 || errno != ENOENT; }

}  // namespace tutti::detail
