#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/element_type.h"
#include "job/zip_archive.h"

namespace tutti::detail {

/// An array in C order and this machine's byte order.
struct NpyArray {
    ElementType type = ElementType::float32;
    std::vector<std::uint64_t> shape;
    std::string data;
    /// For records, NumPy's list of their fields. The type is then uint8, and the last axis is a record.
    std::string records;
};

/// A field of a record, under a path such as "at.x" or "corners[2].x".
struct NpyField {
    std::string path;
    ElementType type = ElementType::float32;
    std::size_t count = 1;
    std::size_t offset = 0;
};

/// A .npy file whose header has been read and agrees with its size. Every fault is an InputError.
class NpyFile {
public:
    explicit NpyFile(ByteSource source);

    /// The array without its data.
    const NpyArray& outline() const { return outline_; }
    /// None unless it holds records.
    const std::vector<NpyField>& fields() const { return fields_; }
    NpyArray read() const;

private:
    ByteSource source_;
    NpyArray outline_;
    std::vector<NpyField> fields_;
    std::size_t header_size_ = 0;
    bool is_fortran_order_ = false;
    bool is_foreign_order_ = false;
};

/// `name` is for messages. Throws InputError.
NpyArray parse_npy(std::string_view bytes, const std::string& name);
/// Floats that NumPy lacks are written as float32.
std::string format_npy(const NpyArray& array);

/// "<f4". NumPy must have the type.
std::string npy_type_code(ElementType type);
/// The type that stands in for it in a file.
ElementType npy_type_for(ElementType type);
/// "(3, 4)"
std::string shape_text(const std::vector<std::uint64_t>& shape);

}  // namespace tutti::detail
