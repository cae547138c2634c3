#pragma once

#include <cstdint>
#include <memory>
#include <streambuf>
#include <string>

struct gzFile_s;

namespace tutti::detail::exchange {

/// The text of a JSON file, gzipped or not, with Python's bare NaN and Infinity turned into null.
class JsonSource final : public std::streambuf {
public:
    explicit JsonSource(const std::string& path);

    /// Call it after each row: the text between two calls is limited, so that a gzip bomb is refused early.
    void mark_row() { since_row_ = 0; }
    bool exhausted() const { return exhausted_; }

private:
    int_type underflow() override;
    void read_block();
    void translate(char byte);
    void end_word();

    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
    std::string text_;
    std::string word_;
    std::uint64_t total_ = 0;
    std::uint64_t since_row_ = 0;
    bool in_string_ = false;
    bool escaped_ = false;
    bool file_ended_ = false;
    bool exhausted_ = false;
};

}  // namespace tutti::detail::exchange
