#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace tutti::detail {

class FileDescriptor {
public:
    FileDescriptor() = default;
    explicit FileDescriptor(int number) : number_(number) {}
    FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~FileDescriptor();

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

/// A new folder under TMPDIR, removed with its contents.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// The file's bytes. Throws InputError if it cannot be read or holds more than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = std::size_t{1} << 36);
/// Readers see the old content or the new, never a part: writes beside `path`, then renames.
void write_file(const std::string& path, std::string_view content);
/// `name` is for the error message.
void write_all(int descriptor, std::string_view content, const std::string& name);
/// A file in memory, with no name in any folder.
FileDescriptor anonymous_file();

}  // namespace tutti::detail
