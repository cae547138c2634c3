#include "job/zip_archive.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "core/error.h"

namespace tutti::detail {
namespace {

/// In a 32-bit field, it means that the number is in a zip64 record.
constexpr std::uint64_t zip64_mark = 0xffffffff;

struct ZipEntry {
    std::string name;
    bool is_deflated = false;
    std::uint32_t checksum = 0;
    std::uint64_t size = 0;
    std::uint64_t stored_size = 0;
    std::uint64_t offset = 0;  ///< Of its local header.
};

class ZipReader {
public:
    explicit ZipReader(ByteSource archive) : archive_(std::move(archive)) {}

    std::vector<ZipEntry> entries() const {
        const std::string directory = read_directory();
        std::vector<ZipEntry> found;
        for (std::string_view rest = directory; !rest.empty();) {
            if (!rest.starts_with("PK\1\2")) fail_damaged();
            const std::size_t name_size = number(rest, 28, 2);
            const std::size_t extra_size = number(rest, 30, 2);
            const std::size_t whole = 46 + name_size + extra_size + number(rest, 32, 2);
            if (whole > rest.size()) fail_damaged();
            const std::uint64_t method = number(rest, 10, 2);
            if ((method != 0 && method != Z_DEFLATED) || (number(rest, 8, 2) & 1) != 0)
                fail_at({archive_.name}, "it is encrypted, or not compressed as numpy.savez_compressed does");
            ZipEntry entry{std::string(rest.substr(46, name_size)),
                           method == Z_DEFLATED,
                           static_cast<std::uint32_t>(number(rest, 16, 4)),
                           number(rest, 24, 4),
                           number(rest, 20, 4),
                           number(rest, 42, 4)};
            widen(entry, rest.substr(46 + name_size, extra_size));
            found.push_back(std::move(entry));
            rest.remove_prefix(whole);
        }
        return found;
    }

    /// Its first `length` bytes.
    std::string start_of(const ZipEntry& entry, std::uint64_t length) const {
        const std::string header = bytes(entry.offset, 30);
        if (!header.starts_with("PK\3\4")) fail_damaged();
        const std::uint64_t start = entry.offset + 30 + number(header, 26, 2) + number(header, 28, 2);
        std::string content =
            entry.is_deflated ? inflated(start, entry.stored_size, length) : bytes(start, length);
        if (length == entry.size &&
            crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()) != entry.checksum)
            fail_damaged();
        return content;
    }

private:
    [[noreturn]] void fail_damaged() const {
        fail_at({archive_.name}, "the .npz file is cut short or damaged");
    }

    std::string bytes(std::uint64_t offset, std::uint64_t length) const {
        if (offset > archive_.size || length > archive_.size - offset) fail_damaged();
        return archive_.read(offset, length);
    }

    std::uint64_t number(std::string_view record, std::size_t at, std::size_t width) const {
        if (at + width > record.size()) fail_damaged();
        std::uint64_t value = 0;
        for (std::size_t k = width; k-- > 0;) value = value << 8 | static_cast<unsigned char>(record[at + k]);
        return value;
    }

    std::string read_directory() const {
        if (archive_.size < 2 || bytes(0, 2) != "PK") fail_at({archive_.name}, "not a .npz file");
        const std::uint64_t tail_size = std::min<std::uint64_t>(archive_.size, 66 << 10);
        const std::string tail = bytes(archive_.size - tail_size, tail_size);
        const std::size_t end = tail.rfind("PK\5\6");
        if (end == std::string::npos) fail_damaged();
        std::uint64_t size = number(tail, end + 12, 4);
        std::uint64_t offset = number(tail, end + 16, 4);
        if (end >= 20 && tail.compare(end - 20, 4, "PK\6\7") == 0) {
            const std::string wide = bytes(number(tail, end - 12, 8), 56);
            size = number(wide, 40, 8);
            offset = number(wide, 48, 8);
        }
        if (size > 64 << 20) fail_damaged();
        return bytes(offset, size);
    }

    void widen(ZipEntry& entry, std::string_view extra) const {
        for (std::size_t at = 0; at + 4 <= extra.size(); at += 4 + number(extra, at + 2, 2)) {
            if (number(extra, at, 2) != 1) continue;
            std::size_t place = at + 4;
            for (std::uint64_t* field : {&entry.size, &entry.stored_size, &entry.offset}) {
                if (*field == zip64_mark) *field = number(extra, std::exchange(place, place + 8), 8);
            }
        }
    }

    std::string inflated(std::uint64_t start, std::uint64_t stored_size, std::uint64_t length) const {
        constexpr std::uint64_t block = 1 << 20;
        z_stream stream{};
        if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
        const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
        std::string content;
        std::string input;
        for (std::uint64_t taken = 0; content.size() < length;) {
            if (stream.avail_in == 0) {
                input = bytes(start + taken, std::min(block, stored_size - taken));
                taken += input.size();
                stream.next_in = reinterpret_cast<Bytef*>(input.data());
                stream.avail_in = input.size();
            }
            const std::size_t done = content.size();
            content.resize(done + std::min(block, length - done));
            stream.next_out = reinterpret_cast<Bytef*>(&content[done]);
            stream.avail_out = content.size() - done;
            const int result = inflate(&stream, Z_NO_FLUSH);
            content.resize(content.size() - stream.avail_out);
            if (result != Z_OK && (result != Z_STREAM_END || content.size() < length)) fail_damaged();
        }
        return content;
    }

    ByteSource archive_;
};

}  // namespace

ByteSource bytes_in_memory(std::string name, std::string_view bytes) {
    return {std::move(name), bytes.size(), [bytes](std::uint64_t offset, std::uint64_t length) {
                return std::string(bytes.substr(offset, length));
            }};
}

ByteSource npz_member(const ByteSource& archive, const std::string& member) {
    const ZipReader reader(archive);
    std::vector<std::string> names;
    for (const ZipEntry& entry : reader.entries()) {
        names.push_back(entry.name.substr(0, entry.name.rfind(".npy")));
        if (names.back() != member && entry.name != member) continue;
        return {fmt::format("{} ({})", archive.name, member), entry.size,
                [reader, entry](std::uint64_t offset, std::uint64_t length) {
                    return std::move(reader.start_of(entry, offset + length).erase(0, offset));
                }};
    }
    fail_at({archive.name}, fmt::format("it has no member '{}'{}", member, suggest(member, names)));
}

}  // namespace tutti::detail
