#include "store/record_codec.h"

#include <bit>
#include <cereal/cereal.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "core/error.h"

// These two archives have the layout of cereal's binary archive. That one goes through iostreams, and
// allocates whatever length its input claims.

namespace tutti::codec {

static_assert(std::endian::native == std::endian::little, "the journal is little-endian");

class Output : public cereal::OutputArchive<Output, cereal::AllowEmptyClassElision> {
public:
    explicit Output(std::string& bytes) : OutputArchive(this), bytes_(bytes) {}
    void put(const void* data, std::size_t size) { bytes_.append(static_cast<const char*>(data), size); }

private:
    std::string& bytes_;
};

class Input : public cereal::InputArchive<Input, cereal::AllowEmptyClassElision> {
public:
    explicit Input(std::string_view bytes) : InputArchive(this), rest_(bytes) {}
    std::size_t remaining() const { return rest_.size(); }
    void require(std::size_t size) const {
        if (size > rest_.size()) throw cereal::Exception("it is shorter than its contents");
    }
    void take(void* data, std::size_t size) {
        require(size);
        rest_.remove_prefix(rest_.copy(static_cast<char*>(data), size));
    }

private:
    std::string_view rest_;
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
    archive(tag.size);
}
template <class T>
void load(Input& archive, cereal::SizeTag<T>& tag) {
    archive(tag.size);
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

}  // namespace tutti::codec

CEREAL_SETUP_ARCHIVE_TRAITS(tutti::codec::Input, tutti::codec::Output)

namespace tutti {

void encode_record(const Record& record, std::string& bytes) {
    codec::Output archive(bytes);
    archive(record);
}

Record decode_record(std::string_view bytes) {
    codec::Input archive(bytes);
    Record record;
    try {
        archive(record);
    } catch (const cereal::Exception& error) {
        throw InputError(std::string("a record cannot be decoded: ") + error.what());
    }
    if (archive.remaining() != 0) throw InputError("a record is longer than its contents");
    return record;
}

}  // namespace tutti
