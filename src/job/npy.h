#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/element_type.h"

namespace tutti::detail {

/// An array in C order and this machine's byte order.
struct NpyArray {
    ElementType type = ElementType::float32;
    std::vector<std::uint64_t> shape;
    std::string data;
};

/// `name` is for messages. Throws InputError.
NpyArray parse_npy(std::string_view bytes, const std::string& name);
/// bfloat16, which NumPy lacks, is written as float32.
std::string format_npy(const NpyArray& array);

struct Argument;
struct Contents;
struct Job;

/// The elements in a `file` or `expect_file`, after checking its type and shape against the argument's.
std::string read_contents_file(const Job& job, const Argument& argument, const Contents& contents,
                               const std::vector<std::uint64_t>& shape);

}  // namespace tutti::detail
