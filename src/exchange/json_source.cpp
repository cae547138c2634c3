#include "exchange/json_source.h"

#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "core/error.h"

namespace tutti::detail::exchange {
namespace {

constexpr std::uint64_t most_unpacked_bytes = std::uint64_t{4} << 30;
constexpr std::uint64_t most_row_bytes = std::uint64_t{16} << 20;

}  // namespace

JsonSource::JsonSource(const std::string& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) throw InputError(std::string("cannot read: ") + std::strerror(errno));
}

JsonSource::int_type JsonSource::underflow() {
    text_.clear();
    while (text_.empty() && !file_ended_) read_block();
    exhausted_ = text_.empty();
    setg(text_.data(), text_.data(), text_.data() + text_.size());
    return exhausted_ ? traits_type::eof() : traits_type::to_int_type(text_[0]);
}

void JsonSource::read_block() {
    std::array<char, 1 << 16> block;
    const int count = gzread(file_.get(), block.data(), block.size());
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_ERRNO) throw InputError(std::string("cannot read: ") + std::strerror(errno));
    if (error != Z_OK) throw InputError("its gzip data is truncated or damaged");
    total_ += count;
    since_row_ += count;
    if (total_ > most_unpacked_bytes) throw InputError("it unpacks to more than the limit of 4 GiB");
    if (since_row_ > most_row_bytes) throw InputError("one result or the header is over the limit of 16 MiB");
    for (const char byte : std::string_view(block.data(), count)) translate(byte);
    file_ended_ = count == 0;
    if (file_ended_) end_word();
}

void JsonSource::translate(char byte) {
    if (in_string_) {
        in_string_ = escaped_ || byte != '"';
        escaped_ = !escaped_ && byte == '\\';
    } else if (byte == '-' || (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z')) {
        word_ += byte;
        return;
    } else {
        if (!word_.empty()) end_word();
        in_string_ = byte == '"';
    }
    text_ += byte;
}

void JsonSource::end_word() {
    text_ += word_ == "NaN" || word_ == "Infinity" || word_ == "-Infinity" ? "null" : word_;
    word_.clear();
}

}  // namespace tutti::detail::exchange
