#include "job/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>

#include "job/array_form.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t max_npy_axes = 64;
constexpr std::size_t max_npy_header = 1 << 20;
constexpr std::size_t max_record_bytes = 1 << 24;
constexpr std::size_t max_record_fields = 4096;
constexpr char foreign_order = std::endian::native == std::endian::little ? '>' : '<';

/// Nothing if it overflows.
std::optional<std::uint64_t> byte_count(std::uint64_t bytes, const Shape& shape) {
    for (const std::uint64_t axis : shape) {
        if (__builtin_mul_overflow(bytes, axis, &bytes)) return std::nullopt;
    }
    return bytes;
}

/// Reads the Python literals of a header, from the left.
class NpyHeaderReader {
public:
    NpyHeaderReader(std::string_view header, const std::string& name) : header_(header), origin_{name} {}

    [[noreturn]] void fail(std::string_view cause) const { fail_at(origin_, cause); }
    std::string_view rest() const { return rest_; }

    void go_to(std::string_view key) {
        const std::size_t found =
            std::min(header_.rfind(fmt::format("'{}':", key)), header_.rfind(fmt::format("\"{}\":", key)));
        if (found == std::string_view::npos) fail(fmt::format("the .npy header has no '{}'", key));
        rest_ = header_.substr(found + key.size() + 3);
    }

    bool take(std::string_view word) {
        skip(", ");
        if (!rest_.starts_with(word)) return false;
        rest_.remove_prefix(word.size());
        return true;
    }

    std::string_view text() {
        const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
        const std::size_t end = rest_.find(quote);
        if (quote == '\0' || end == std::string_view::npos) fail("the .npy header has a damaged type");
        return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
    }

    /// After its opening bracket.
    Shape shape() {
        Shape axes;
        while (!take(")")) {
            const auto [stop, error] =
                std::from_chars(rest_.data(), rest_.data() + rest_.size(), axes.emplace_back());
            if (error != std::errc() || axes.size() > max_npy_axes)
                fail("the .npy header has a damaged shape");
            rest_.remove_prefix(stop - rest_.data());
            skip("L");
        }
        return axes;
    }

    ElementType type_of(std::string_view descriptor) const {
        const std::string_view code = descriptor.substr(descriptor.find_first_of("<>|=") == 0 ? 1 : 0);
        // The floats of ml_dtypes are saved as bare bytes, except for one.
        if (code == "V1" || code == "f1") return ElementType::uint8;
        if (code == "V2") return ElementType::uint16;
        for (const std::string& name : element_type_names()) {
            const auto type = parse_element_type(name);
            if (type && npy_type_for(*type) == type && npy_type_code(*type).substr(1) == code) return *type;
        }
        fail(fmt::format("its type '{:.20}' is no bool, integer, float or complex number that a kernel takes",
                         descriptor));
    }

    /// After the list's opening bracket. Gives a record's size.
    std::size_t record(std::vector<NpyField>& fields, std::size_t depth = 0) {
        std::size_t size = 0;
        while (!take("]")) {
            if (!take("(") || depth > max_job_nesting) fail("the .npy header has a damaged type");
            const std::string name(text());
            std::vector<NpyField> inner;
            const std::size_t width = take("[") ? record(inner, depth + 1) : number_field(name, inner);
            const bool is_array = take("(");
            const std::uint64_t length = is_array ? byte_count(1, shape()).value_or(max_record_bytes) : 1;
            const bool is_nested = !inner.empty() && !inner.front().path.empty();
            const std::size_t copies = is_nested ? length : 1;
            if (!take(")")) fail("the .npy header has a damaged type");
            if (length >= max_record_bytes || size + length * width > max_record_bytes ||
                fields.size() + copies * inner.size() > max_record_fields)
                fail("its records are too large");
            for (std::size_t k = 0; k < copies; ++k) {
                for (const NpyField& field : inner) {
                    const std::string outer = is_array ? fmt::format("{}[{}].", name, k) : name + ".";
                    fields.push_back({is_nested ? outer + field.path : name, field.type,
                                      is_nested ? field.count : length, size + k * width + field.offset});
                }
            }
            size += length * width;
        }
        return size;
    }

private:
    void skip(std::string_view letters) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(letters), rest_.size()));
    }

    /// Gives its size. One without a name is padding.
    std::size_t number_field(const std::string& name, std::vector<NpyField>& fields) {
        const std::string_view descriptor = text();
        if (descriptor.starts_with(foreign_order)) fail("its records have another machine's byte order");
        if (!name.empty()) return size_of(fields.emplace_back(NpyField{"", type_of(descriptor)}).type);
        std::uint16_t padding = 0;
        if (!descriptor.starts_with("|V") ||
            std::from_chars(descriptor.data() + 2, descriptor.data() + descriptor.size(), padding).ec !=
                std::errc())
            fail("the .npy header has a damaged type");
        return padding;
    }

    std::string_view header_;
    std::string_view rest_;
    Origin origin_;
};

/// The Python dictionary, and where it ends.
std::pair<std::string, std::size_t> read_npy_header(const ByteSource& source) {
    const auto fail = [&](std::string_view cause) { fail_at({source.name}, cause); };
    const std::string bytes = source.read(0, std::min<std::uint64_t>(source.size, 12));
    if (!bytes.starts_with(npy_magic))
        fail(bytes.starts_with("PK") ? "a .npz archive; give it a name that ends in .npz"
                                     : "not a .npy file");
    if (bytes.size() < 12) fail("the .npy header is cut short");
    const auto byte_at = [&](std::size_t k) { return std::size_t{static_cast<unsigned char>(bytes[k])}; };
    if (byte_at(6) < 1 || byte_at(6) > 3) fail(fmt::format("unknown .npy version {}", byte_at(6)));
    const std::size_t start = byte_at(6) == 1 ? 10 : 12;
    std::size_t length = 0;
    for (std::size_t k = start; k > 8; --k) length = length << 8 | byte_at(k - 1);
    if (length > source.size - start) fail("the .npy header is cut short");
    if (length > max_npy_header) fail("the .npy header is too long");
    return {source.read(start, length), start + length};
}

std::string in_c_order(const NpyArray& array, const Shape& shape, std::size_t width) {
    Shape strides(shape.size(), width);
    for (std::size_t axis = strides.size() - 1; axis > 0; --axis)
        strides[axis - 1] = strides[axis] * shape[axis];
    std::string data(array.data.size(), '\0');
    Shape position(shape.size());
    std::size_t target = 0;
    for (std::size_t source = 0; source < data.size(); source += width) {
        std::memcpy(&data[target], &array.data[source], width);
        for (std::size_t axis = 0; axis < position.size(); ++axis) {
            target += strides[axis];
            if (++position[axis] < shape[axis]) break;
            target -= strides[axis] * std::exchange(position[axis], 0);
        }
    }
    return data;
}

NpyArray converted_to(ElementType type, const NpyArray& array) {
    const std::size_t count = array.data.size() / size_of(array.type);
    NpyArray result{type, array.shape, std::string(count * size_of(type), '\0')};
    for (std::size_t k = 0; k < count; ++k) {
        store_number(type, result.data.data(), k, load_number(array.type, array.data.data(), k));
    }
    return result;
}

}  // namespace

std::string shape_text(const Shape& shape) {
    std::vector<std::string> axes;
    for (const std::uint64_t axis : shape) axes.push_back(std::to_string(axis));
    return "(" + join(axes, ", ") + (shape.size() == 1 ? ",)" : ")");
}

std::string npy_type_code(ElementType type) {
    return fmt::format("{}{}{}", foreign_order == '>' ? '<' : '>', name_of(type).front(), size_of(type));
}

ElementType npy_type_for(ElementType type) {
    const bool is_foreign = type == ElementType::bfloat16 || (is_floating(type) && size_of(type) == 1);
    return is_foreign ? ElementType::float32 : type;
}

NpyFile::NpyFile(ByteSource source) : source_(std::move(source)) {
    const auto [header, end] = read_npy_header(source_);
    header_size_ = end;
    NpyHeaderReader reader(header, source_.name);
    reader.go_to("fortran_order");
    is_fortran_order_ = reader.take("True");
    reader.go_to("shape");
    if (!reader.take("(")) reader.fail("the .npy header has a damaged shape");
    outline_.shape = reader.shape();
    reader.go_to("descr");
    if (reader.take("[")) {
        const std::string_view list = reader.rest();
        outline_.type = ElementType::uint8;
        outline_.shape.push_back(reader.record(fields_));
        if (fields_.empty()) reader.fail("its records have no fields");
        outline_.records = fmt::format("[{}", list.substr(0, list.size() - reader.rest().size()));
    } else {
        const std::string_view descriptor = reader.text();
        outline_.type = reader.type_of(descriptor);
        is_foreign_order_ = descriptor.starts_with(foreign_order);
    }
    if (byte_count(size_of(outline_.type), outline_.shape) != source_.size - end) {
        reader.fail(
            fmt::format("its {} bytes of data do not make {} of shape {}: the file is cut short or damaged",
                        source_.size - end, name_of(outline_.type), shape_text(outline_.shape)));
    }
}

NpyArray NpyFile::read() const {
    NpyArray array = outline_;
    array.data = source_.read(header_size_, source_.size - header_size_);
    if (is_foreign_order_) {
        const std::size_t width = size_of(part_of(array.type));
        for (std::size_t k = 0; k < array.data.size(); k += width)
            std::reverse(&array.data[k], &array.data[k + width]);
    }
    Shape shape = array.shape;
    std::size_t width = size_of(array.type);
    if (!fields_.empty()) {
        width = shape.back();
        shape.pop_back();
    }
    if (is_fortran_order_ && shape.size() > 1) array.data = in_c_order(array, shape, width);
    return array;
}

NpyArray parse_npy(std::string_view bytes, const std::string& name) {
    return NpyFile(bytes_in_memory(name, bytes)).read();
}

std::string format_npy(const NpyArray& array) {
    if (npy_type_for(array.type) != array.type)
        return format_npy(converted_to(npy_type_for(array.type), array));
    Shape shape = array.shape;
    if (!array.records.empty()) shape.pop_back();
    std::string header = fmt::format(
        "{{'descr': {}, 'fortran_order': False, 'shape': {}, }}",
        array.records.empty() ? "'" + npy_type_code(array.type) + "'" : array.records, shape_text(shape));
    const std::size_t length_bytes = header.size() < 65000 ? 2 : 4;
    // NumPy aligns the data to 64 bytes.
    header.append(63 - (8 + length_bytes + header.size()) % 64, ' ').push_back('\n');
    std::string bytes(npy_magic);
    bytes += {static_cast<char>(length_bytes / 2), 0};
    for (std::size_t k = 0; k < length_bytes; ++k) bytes += static_cast<char>(header.size() >> 8 * k);
    return bytes.append(header).append(array.data);
}

}  // namespace tutti::detail
