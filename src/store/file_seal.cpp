#include "store/file_seal.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/files.h"
#include "core/hash.h"
#include "store/result_paths.h"

namespace tutti::detail {
namespace {

std::string seal_of(int descriptor, std::uint64_t length) {
    constexpr std::uint64_t block_bytes = 1 << 18;
    Hasher hasher;
    std::string block;
    for (std::uint64_t offset = 0; offset < length; offset += block_bytes) {
        block.resize(std::min(block_bytes, length - offset));
        block.resize(read_at(descriptor, offset, block.data(), block.size()));
        hasher.add(block);
    }
    return "tutti checksum " + hasher.digest();
}

}  // namespace

void append_seal(const std::string& path) {
    const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    const off_t length = file ? ::lseek(file.get(), 0, SEEK_END) : -1;
    if (length < 0) throw std::system_error(errno, std::generic_category());
    write_all(file.get(), seal_of(file.get(), length), "its checksum");
}

bool seal_matches(int descriptor, std::uint64_t length) {
    const std::string expected = seal_of(descriptor, length);
    std::string found(expected.size(), '\0');
    read_at(descriptor, length, found.data(), found.size());
    return found == expected;
}

}  // namespace tutti::detail
