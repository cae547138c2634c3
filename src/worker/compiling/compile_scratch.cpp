#include "worker/compiling/compile_scratch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>

#include "core/error.h"

namespace tutti::detail {
namespace {

/// With the host's name, because a shared file system may not show one node's locks to another.
std::string scratch_prefix() {
    utsname host{};
    if (::uname(&host) != 0) fail_with_errno("cannot read this host's name");
    return fmt::format("tutti-compile-{}-{}.", host.nodename, ::getuid());
}

FileDescriptor locked_folder(const std::string& path) {
    FileDescriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    return folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : FileDescriptor();
}

}  // namespace

CompileScratch::CompileScratch() {
    // It gets the name that others look for only once it is locked.
    const TemporaryFolder fresh;
    const std::filesystem::path unnamed = std::filesystem::absolute(fresh.path());
    lock_ = locked_folder(unnamed);
    path_ = unnamed.parent_path() / (scratch_prefix() + unnamed.filename().string());
    std::filesystem::rename(unnamed, path_);
}

CompileScratch::~CompileScratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

void CompileScratch::remove_abandoned() {
    namespace fs = std::filesystem;
    const std::string prefix = scratch_prefix();
    std::error_code error;
    for (fs::directory_iterator entry(fs::temp_directory_path(error), error);
         entry != fs::directory_iterator(); entry.increment(error)) {
        if (!entry->path().filename().string().starts_with(prefix)) continue;
        if (const FileDescriptor lock = locked_folder(entry->path())) fs::remove_all(entry->path(), error);
    }
}

}  // namespace tutti::detail
