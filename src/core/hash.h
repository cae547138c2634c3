#pragma once

#include <string>
#include <string_view>

namespace tutti::detail {

/// A 128-bit hash as 32 hexadecimal digits. It is stored in results files, so it never changes.
std::string hash_of(std::string_view bytes);

/// Hashes a list of fields, so that ("ab", "c") and ("a", "bc") differ.
class Hasher {
public:
    Hasher& add(std::string_view field) {
        digests_ += hash_of(field);
        return *this;
    }
    std::string digest() const { return hash_of(digests_); }

private:
    std::string digests_;
};

}  // namespace tutti::detail
