#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "store/format.h"
#include "store/results.h"

namespace tutti::detail {

/// Ties a journal to the one HDF5 file that it belongs with.
struct JournalHeader {
    std::uint64_t id = 0;
    std::uint64_t snapshot = 0;  ///< The id of the HDF5 file that was there at its start; 0 for none.
    bool continues = false;      ///< Its records follow that file's. Otherwise they replace them.
    std::uint32_t version = format_version;
};

std::string encode_header(const JournalHeader& header);
/// Appends the record, with its length and checksums, to `bytes`.
void append_frame(const Record& record, std::string& bytes);

/// Reads the records of a journal. It throws InputErrors that do not name the file.
class JournalReader {
public:
    /// Copies up to `size` bytes from `offset`, and returns how many there were.
    using ReadAt = std::function<std::size_t(std::uint64_t offset, char* into, std::size_t size)>;
    using Sink = std::function<void(Record)>;

    JournalReader(ReadAt read_at, std::uint64_t size) : read_at_(std::move(read_at)), size_(size) {}

    /// Comes first, since it tells how the records are to be read.
    JournalHeader header();
    /// Returns where the last whole record ends; a torn tail may follow. Damage before that throws.
    std::uint64_t replay(const Sink& sink);
    /// Passes over damage, and over records that `sink` refuses. Returns how many bytes it left out.
    std::uint64_t salvage(const Sink& sink);

private:
    struct Frame {
        bool whole = false;
        std::string_view payload;
        std::uint64_t end = 0;  ///< The first place where another frame could start.
    };
    std::string_view bytes_at(std::uint64_t offset, std::size_t size);
    Frame frame_at(std::uint64_t offset);
    std::uint64_t next_frame_from(std::uint64_t offset);
    Record decode(std::string_view payload) const;

    ReadAt read_at_;
    std::uint64_t size_;
    std::uint32_t version_ = format_version;
    std::string window_;
    std::uint64_t window_start_ = 0;
};

/// The results in the bytes of a journal that stands alone. Any bytes are safe; bad ones throw InputError.
Results parse_journal(std::string_view bytes);
/// The same for one that adds to `results`.
void apply_journal(std::string_view bytes, Results& results);

}  // namespace tutti::detail
