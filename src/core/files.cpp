#include "core/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>

#include "core/error.h"

namespace tutti::detail {

FileDescriptor::~FileDescriptor() {
    if (number_ >= 0) ::close(number_);
}

TemporaryFolder::TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "tutti-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) fail_with_errno("cannot create " + path_);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::string& path, std::size_t limit) {
    const auto refuse = [&] { fail_at({path}, fmt::format("cannot read: {}", std::strerror(errno))); };
    const auto check_size = [&](std::size_t size) {
        if (size > limit) fail_at({path}, fmt::format("larger than the limit of {} bytes", limit));
    };
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat facts {};
    if (!file || ::fstat(file.get(), &facts) != 0) refuse();
    check_size(facts.st_size);
    std::string content;
    content.reserve(facts.st_size);
    std::array<char, 1 << 16> block;
    while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) refuse();
        content.append(block.data(), count);
        check_size(content.size());
    }
    return content;
}

void write_all(int descriptor, std::string_view content, const std::string& name) {
    while (!content.empty()) {
        const ssize_t count = ::write(descriptor, content.data(), content.size());
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) fail_with_errno("cannot write " + name);
        content.remove_prefix(count);
    }
}

void write_file(const std::string& path, std::string_view content) {
    std::random_device entropy;
    const std::string partial = fmt::format("{}.{:x}{:x}.partial", path, entropy(), entropy());
    const FileDescriptor file(::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file) fail_with_errno("cannot write " + path);
    try {
        write_all(file.get(), content, path);
        if (::rename(partial.c_str(), path.c_str()) != 0) fail_with_errno("cannot write " + path);
    } catch (...) {
        ::unlink(partial.c_str());
        throw;
    }
}

FileDescriptor anonymous_file() {
    FileDescriptor file(::memfd_create("tutti", MFD_CLOEXEC));
    if (!file) fail_with_errno("cannot create a file in memory");
    return file;
}

}  // namespace tutti::detail
