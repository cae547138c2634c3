#include "store/journal.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "store/file_kind.h"
#include "store/record_codec.h"

namespace tutti::detail {
namespace {

constexpr std::size_t header_bytes = 36;
constexpr std::size_t frame_prefix_bytes = 12;
constexpr std::size_t largest_record = std::size_t{1} << 30;
constexpr std::size_t window_bytes = std::size_t{1} << 20;

std::uint32_t checksum(std::string_view bytes) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class Number>
void put_number(std::string& bytes, std::size_t offset, Number number) {
    std::memcpy(bytes.data() + offset, &number, sizeof number);
}

template <class Number>
Number number_at(std::string_view bytes, std::size_t offset) {
    Number number{};
    std::memcpy(&number, bytes.data() + offset, sizeof number);
    return number;
}

/// Whether `bytes` has this size and ends in the checksum of the rest.
bool is_sealed(std::string_view bytes, std::size_t size) {
    return bytes.size() == size &&
           checksum(bytes.substr(0, size - 4)) == number_at<std::uint32_t>(bytes, size - 4);
}

void seal(std::string& bytes, std::size_t start, std::size_t size) {
    put_number(bytes, start + size - 4, checksum(std::string_view(bytes).substr(start, size - 4)));
}

}  // namespace

std::string encode_header(const JournalHeader& header) {
    std::string bytes(journal_magic);
    bytes.resize(header_bytes);
    put_number(bytes, 8, header.version);
    put_number(bytes, 12, static_cast<std::uint32_t>(header.continues));
    put_number(bytes, 16, header.id);
    put_number(bytes, 24, header.snapshot);
    seal(bytes, 0, header_bytes);
    return bytes;
}

void append_frame(const Record& record, std::string& bytes) {
    const std::size_t start = bytes.size();
    bytes.resize(start + frame_prefix_bytes);
    encode_record(record, bytes);
    const std::string_view payload = std::string_view(bytes).substr(start + frame_prefix_bytes);
    if (payload.size() > largest_record) throw InputError("a record is larger than the limit of 1 GiB");
    put_number(bytes, start, static_cast<std::uint32_t>(payload.size()));
    put_number(bytes, start + 4, checksum(payload));
    seal(bytes, start, frame_prefix_bytes);
}

/// Shorter than `size` at the end of the journal. Valid until the next call.
std::string_view JournalReader::bytes_at(std::uint64_t offset, std::size_t size) {
    if (offset >= size_) return {};
    size = std::min<std::uint64_t>(size, size_ - offset);
    if (offset < window_start_ || offset + size > window_start_ + window_.size()) {
        window_.resize(std::min<std::uint64_t>(std::max(size, window_bytes), size_ - offset));
        window_.resize(read_at_(offset, window_.data(), window_.size()));
        window_start_ = offset;
    }
    return std::string_view(window_).substr(offset - window_start_, size);
}

JournalHeader JournalReader::header() {
    const std::string_view bytes = bytes_at(0, header_bytes);
    if (!bytes.starts_with(journal_magic)) throw InputError("it does not start as a journal does");
    if (!is_sealed(bytes, header_bytes)) throw InputError("its header is damaged");
    version_ = number_at<std::uint32_t>(bytes, 8);
    require_readable_version(version_);
    return {number_at<std::uint64_t>(bytes, 16), number_at<std::uint64_t>(bytes, 24),
            number_at<std::uint32_t>(bytes, 12) != 0, version_};
}

Record JournalReader::decode(std::string_view payload) const {
    return version_ == 1 ? decode_version_1_record(payload) : decode_record(payload);
}

JournalReader::Frame JournalReader::frame_at(std::uint64_t offset) {
    const std::string_view prefix = bytes_at(offset, frame_prefix_bytes);
    if (!is_sealed(prefix, frame_prefix_bytes)) return {.end = offset + 1};
    const auto length = number_at<std::uint32_t>(prefix, 0);
    const auto expected = number_at<std::uint32_t>(prefix, 4);
    if (length > largest_record) return {.end = offset + 1};
    const std::string_view payload = bytes_at(offset + frame_prefix_bytes, length);
    return {payload.size() == length && checksum(payload) == expected, payload,
            offset + frame_prefix_bytes + length};
}

/// The journal's size if no frame starts at or after `offset`.
std::uint64_t JournalReader::next_frame_from(std::uint64_t offset) {
    while (offset < size_ && !is_sealed(bytes_at(offset, frame_prefix_bytes), frame_prefix_bytes)) ++offset;
    return std::min(offset, size_);
}

std::uint64_t JournalReader::replay(const Sink& sink) {
    std::uint64_t offset = header_bytes;
    try {
        Frame frame = frame_at(offset);
        for (; frame.whole; frame = frame_at(offset)) {
            sink(decode(frame.payload));
            offset = frame.end;
        }
        if (next_frame_from(frame.end) < size_) throw InputError("a record fails its checksum");
    } catch (const NewerFormat&) {
        throw;
    } catch (const InputError& error) {
        throw InputError(fmt::format("damaged at byte {} of {}: {}", offset, size_, error.what()));
    }
    return offset;
}

std::uint64_t JournalReader::salvage(const Sink& sink) {
    std::uint64_t kept = std::min<std::uint64_t>(header_bytes, size_);
    for (std::uint64_t offset = next_frame_from(header_bytes); offset < size_;) {
        const Frame frame = frame_at(offset);
        try {
            if (frame.whole) sink(decode(frame.payload));
            kept += frame.whole ? frame.end - offset : 0;
        } catch (const NewerFormat&) {
            throw;
        } catch (const InputError&) {  // It depends on a lost record, and counts as left out.
        }
        offset = next_frame_from(frame.end);
    }
    return size_ - kept;
}

void apply_journal(std::string_view bytes, Results& results) {
    JournalReader reader(
        [&](std::uint64_t offset, char* into, std::size_t size) { return bytes.copy(into, size, offset); },
        bytes.size());
    reader.header();
    reader.replay([&](Record record) { results.apply(std::move(record)); });
}

Results parse_journal(std::string_view bytes) {
    Results results;
    apply_journal(bytes, results);
    return results;
}

}  // namespace tutti::detail
