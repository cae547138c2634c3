#include "store/writer_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <thread>

#include "core/error.h"

namespace tutti::detail {
namespace {

/// The ranks of a killed launcher take a moment to notice, and a command typed again should outwait them.
constexpr std::chrono::seconds lock_patience{3};

bool has_name(const FileDescriptor& file, const std::string& path) {
    struct stat opened {};
    struct stat named {};
    return ::fstat(file.get(), &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/// The signature only improves a message, so a failure to write or read it is no error.
void sign(const FileDescriptor& file) {
    utsname system{};
    if (::uname(&system) != 0 || ::ftruncate(file.get(), 0) != 0) return;
    const std::string holder = fmt::format(" (process {} on {})", ::getpid(), system.nodename);
    [[maybe_unused]] const ssize_t written = ::write(file.get(), holder.data(), holder.size());
}

std::string signature_of(const FileDescriptor& file) {
    std::string holder(128, '\0');
    holder.resize(std::max<ssize_t>(0, ::pread(file.get(), holder.data(), holder.size(), 0)));
    return holder;
}

}  // namespace

WriterLock::WriterLock(const ResultPaths& paths) : path_(paths.lock) {
    const auto deadline = std::chrono::steady_clock::now() + lock_patience;
    while (!try_lock(paths)) {
        if (std::chrono::steady_clock::now() > deadline) {
            fail_at({paths.snapshot}, fmt::format("another writer{} is using these results; wait for it, or "
                                                  "choose another output",
                                                  signature_of(file_)));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    sign(file_);
}

bool WriterLock::try_lock(const ResultPaths& paths) {
    file_ = FileDescriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!file_) fail_at({paths.snapshot}, fmt::format("cannot write: {}", std::strerror(errno)));
    struct flock whole_file {
        .l_type = F_WRLCK, .l_whence = SEEK_SET
    };
    // The last holder removes the file, perhaps just after it was opened here.
    if (::fcntl(file_.get(), F_OFD_SETLK, &whole_file) == 0) return has_name(file_, path_);
    if (errno == EAGAIN || errno == EACCES || errno == EINTR) return false;
    warn(fmt::format("cannot lock {} ({}), so nothing stops a second job from writing the same results",
                     path_, std::strerror(errno)));
    return true;
}

WriterLock::~WriterLock() {
    if (has_name(file_, path_)) ::unlink(path_.c_str());
}

bool WriterLock::is_held(const ResultPaths& paths) {
    const FileDescriptor file(::open(paths.lock.c_str(), O_RDONLY | O_CLOEXEC));
    struct flock whole_file {
        .l_type = F_RDLCK, .l_whence = SEEK_SET
    };
    return file && ::fcntl(file.get(), F_OFD_GETLK, &whole_file) == 0 && whole_file.l_type != F_UNLCK;
}

}  // namespace tutti::detail
