#pragma once

// Heavy: for the source files that encode and decode records.

#include <bit>
#include <cereal/cereal.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

// These two archives have the layout of cereal's binary archive, but for shorter lengths. That one goes
// through iostreams, and allocates whatever length its input claims.

namespace tutti::detail::codec {

static_assert(std::endian::native == std::endian::little, "the journal is little-endian");

/// How the length of a string or list is stored.
enum class Lengths : std::uint8_t { eight_bytes, leb128 };

class Output : public cereal::OutputArchive<Output, cereal::AllowEmptyClassElision> {
public:
    explicit Output(std::string& bytes) : OutputArchive(this), bytes_(bytes) {}
    void put(const void* data, std::size_t size) { bytes_.append(static_cast<const char*>(data), size); }
    void put_length(std::uint64_t length) {
        for (; length >= 0x80; length >>= 7) bytes_ += static_cast<char>(length | 0x80);
        bytes_ += static_cast<char>(length);
    }

private:
    std::string& bytes_;
};

class Input : public cereal::InputArchive<Input, cereal::AllowEmptyClassElision> {
public:
    Input(std::string_view bytes, Lengths lengths) : InputArchive(this), rest_(bytes), lengths_(lengths) {}
    std::size_t remaining() const { return rest_.size(); }
    void require(std::size_t size) const {
        if (size > rest_.size()) throw cereal::Exception("it is shorter than its contents");
    }
    void take(void* data, std::size_t size) {
        require(size);
        rest_.remove_prefix(rest_.copy(static_cast<char*>(data), size));
    }
    std::uint64_t take_length() {
        std::uint64_t length = 0;
        if (lengths_ == Lengths::eight_bytes) {
            take(&length, sizeof length);
            return length;
        }
        for (int shift = 0; shift < 64; shift += 7) {
            std::uint8_t byte = 0;
            take(&byte, 1);
            length |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80) return length;
        }
        throw cereal::Exception("a length does not end");
    }

private:
    std::string_view rest_;
    Lengths lengths_;
};

template <class T>
concept Number = std::is_arithmetic_v<T>;

template <Number T>
void save(Output& archive, const T& number) {
    archive.put(&number, sizeof number);
}
template <Number T>
void load(Input& archive, T& number) {
    std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> stored{};
    archive.take(&stored, sizeof stored);
    number = static_cast<T>(stored);
}

template <class T>
void save(Output& archive, const cereal::BinaryData<T>& block) {
    archive.put(block.data, block.size);
}
template <class T>
void load(Input& archive, cereal::BinaryData<T>& block) {
    archive.take(block.data, block.size);
}

template <class T>
void save(Output& archive, const cereal::SizeTag<T>& tag) {
    archive.put_length(tag.size);
}
template <class T>
void load(Input& archive, cereal::SizeTag<T>& tag) {
    tag.size = archive.take_length();
    archive.require(tag.size);
}

template <class T>
void save(Output& archive, const cereal::NameValuePair<T>& named) {
    archive(named.value);
}
template <class T>
void load(Input& archive, cereal::NameValuePair<T>& named) {
    archive(named.value);
}

/// Grows with the elements that are really there, since each may be far larger than a byte.
template <class T, class Allocator, std::enable_if_t<!Number<T>, int> = 0>
void load(Input& archive, std::vector<T, Allocator>& elements) {
    cereal::size_type count = 0;
    archive(cereal::make_size_tag(count));
    elements.clear();
    while (elements.size() < count) archive(elements.emplace_back());
}

/// Throws InputError unless `bytes` is exactly one record.
template <class AnyRecord>
AnyRecord decode(std::string_view bytes, Lengths lengths) {
    Input archive(bytes, lengths);
    AnyRecord record;
    try {
        archive(record);
    } catch (const cereal::Exception& error) {
        throw InputError(std::string("a record cannot be decoded: ") + error.what());
    }
    if (archive.remaining() != 0) throw InputError("a record is longer than its contents");
    return record;
}

}  // namespace tutti::detail::codec

CEREAL_SETUP_ARCHIVE_TRAITS(tutti::detail::codec::Input, tutti::detail::codec::Output)
