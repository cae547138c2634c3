#pragma once

// Heavy: include it from one source file in a folder, and never from a header.

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>

namespace tutti::detail {

template <class T>
std::string to_bytes(const T& value) {
    std::ostringstream stream;
    cereal::BinaryOutputArchive archive(stream);
    archive(value);
    return std::move(stream).str();
}

template <class T>
T from_bytes(std::string bytes) {
    std::istringstream stream(std::move(bytes));
    cereal::BinaryInputArchive archive(stream);
    T value;
    archive(value);
    return value;
}

}  // namespace tutti::detail
