#include "job/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>

#include "job/document.h"
#include "job/job.h"

namespace tutti::detail {
namespace {

using Shape = std::vector<std::uint64_t>;

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t max_npy_axes = 64;
constexpr char foreign_order = std::endian::native == std::endian::little ? '>' : '<';

std::string shape_text(const Shape& shape) {
    std::vector<std::string> axes;
    for (const std::uint64_t axis : shape) axes.push_back(std::to_string(axis));
    return "(" + join(axes, ", ") + (shape.size() == 1 ? ",)" : ")");
}

/// Nothing if it overflows.
std::optional<std::uint64_t> byte_count(ElementType type, const Shape& shape) {
    std::uint64_t bytes = size_of(type);
    for (const std::uint64_t axis : shape) {
        if (__builtin_mul_overflow(bytes, axis, &bytes)) return std::nullopt;
    }
    return bytes;
}

/// "f4", "u1": NumPy's code without the byte order.
std::string type_code(ElementType type) { return fmt::format("{}{}", name_of(type).front(), size_of(type)); }

/// The Python dictionary at the start of a .npy file.
class NpyHeader {
public:
    NpyHeader(std::string_view bytes, const std::string& name) : origin_{name} {
        if (!bytes.starts_with(npy_magic)) {
            fail(bytes.starts_with("PK") ? "a .npz archive; save one array with numpy.save"
                                         : "not a .npy file");
        }
        if (bytes.size() < 12) fail("the .npy header is cut short");
        const auto byte_at = [&](std::size_t k) { return std::size_t{static_cast<unsigned char>(bytes[k])}; };
        if (byte_at(6) < 1 || byte_at(6) > 3) fail(fmt::format("unknown .npy version {}", byte_at(6)));
        const std::size_t start = byte_at(6) == 1 ? 10 : 12;
        std::size_t length = 0;
        for (std::size_t k = start; k > 8; --k) length = length << 8 | byte_at(k - 1);
        if (length > bytes.size() - start) fail("the .npy header is cut short");
        text_ = bytes.substr(start, length);
        end_ = start + length;
    }

    [[noreturn]] void fail(std::string_view cause) const { fail_at(origin_, cause); }
    std::size_t end() const { return end_; }
    bool is_fortran_order() const { return field("fortran_order").starts_with("True"); }
    bool is_foreign_order() const { return descriptor().starts_with(foreign_order); }

    ElementType type() const {
        std::string_view code = descriptor();
        if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
        if (code == "b1") return ElementType::uint8;
        for (const std::string& name : element_type_names()) {
            const auto type = parse_element_type(name);
            if (type && type != ElementType::bfloat16 && type_code(*type) == code) return *type;
        }
        fail(fmt::format("its type '{:.20}' is neither an integer nor a float of up to 64 bits",
                         descriptor()));
    }

    Shape shape() const {
        std::string_view rest = field("shape");
        if (!rest.starts_with('(')) fail("the .npy header has a damaged shape");
        rest.remove_prefix(1);
        Shape axes;
        while (!(rest = after(rest, ", L")).starts_with(')')) {
            const auto [stop, error] =
                std::from_chars(rest.data(), rest.data() + rest.size(), axes.emplace_back());
            if (error != std::errc() || axes.size() > max_npy_axes)
                fail("the .npy header has a damaged shape");
            rest.remove_prefix(stop - rest.data());
        }
        return axes;
    }

private:
    static std::string_view after(std::string_view text, std::string_view skipped) {
        return text.substr(std::min(text.find_first_not_of(skipped), text.size()));
    }

    /// The header from this key's value on.
    std::string_view field(std::string_view key) const {
        const std::size_t colon = text_.find(':', text_.find(key));
        if (colon == std::string_view::npos) fail(fmt::format("the .npy header has no '{}'", key));
        return after(text_.substr(colon + 1), " ");
    }

    std::string_view descriptor() const {
        const std::string_view rest = field("descr");
        if (rest.find_first_of("'\"") != 0) fail("it holds records, not plain numbers");
        return rest.substr(1, rest.find(rest.front(), 1) - 1);
    }

    Origin origin_;
    std::string_view text_;
    std::size_t end_ = 0;
};

std::string in_c_order(const NpyArray& array) {
    const std::size_t width = size_of(array.type);
    Shape strides(array.shape.size(), width);
    for (std::size_t axis = strides.size() - 1; axis > 0; --axis)
        strides[axis - 1] = strides[axis] * array.shape[axis];
    std::string data(array.data.size(), '\0');
    Shape position(array.shape.size());
    std::size_t target = 0;
    for (std::size_t source = 0; source < data.size(); source += width) {
        std::memcpy(&data[target], &array.data[source], width);
        for (std::size_t axis = 0; axis < position.size(); ++axis) {
            target += strides[axis];
            if (++position[axis] < array.shape[axis]) break;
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

/// Axes may be merged, as when `size = "w * h"` takes an image, but never transposed.
bool is_same_layout(const Shape& a, const Shape& b) {
    const auto boundaries = [](const Shape& shape) {
        Shape products{1};
        for (const std::uint64_t axis : shape) {
            if (axis != 1) products.push_back(products.back() * axis);
        }
        return products;
    };
    const Shape x = boundaries(a);
    const Shape y = boundaries(b);
    return x.back() == y.back() && (std::ranges::includes(x, y) || std::ranges::includes(y, x));
}

}  // namespace

NpyArray parse_npy(std::string_view bytes, const std::string& name) {
    const NpyHeader header(bytes, name);
    NpyArray array{header.type(), header.shape(), {}};
    bytes.remove_prefix(header.end());
    if (byte_count(array.type, array.shape) != bytes.size()) {
        header.fail(
            fmt::format("its {} bytes of data do not make {} of shape {}: the file is cut short or damaged",
                        bytes.size(), name_of(array.type), shape_text(array.shape)));
    }
    array.data = bytes;
    if (header.is_foreign_order()) {
        const std::size_t width = size_of(array.type);
        for (std::size_t k = 0; k < bytes.size(); k += width)
            std::reverse(&array.data[k], &array.data[k + width]);
    }
    if (header.is_fortran_order() && array.shape.size() > 1) array.data = in_c_order(array);
    return array;
}

std::string format_npy(const NpyArray& array) {
    if (array.type == ElementType::bfloat16) return format_npy(converted_to(ElementType::float32, array));
    std::string header =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                    foreign_order == '>' ? '<' : '>', type_code(array.type), shape_text(array.shape));
    // NumPy aligns the data to 64 bytes.
    header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
    std::string bytes(npy_magic);
    bytes += {1, 0, static_cast<char>(header.size() & 255), static_cast<char>(header.size() >> 8)};
    return bytes.append(header).append(array.data);
}

std::string read_contents_file(const Job& job, const Argument& argument, const Contents& contents,
                               const std::vector<std::uint64_t>& shape) {
    const std::string& name = contents.text.text;
    const std::string& bytes = job.files.at(name);
    Shape wanted = shape;
    if (argument.lanes > 1) wanted.push_back(argument.lanes);
    const auto refuse = [&](const std::string& found) {
        fail_at(contents.text.origin, fmt::format("{} holds {}, but '{}' is {} of shape {}", name, found,
                                                  argument.name, name_of(argument.type), shape_text(wanted)));
    };
    if (contents.kind == Contents::Kind::raw_file) {
        if (byte_count(argument.type, wanted) != bytes.size())
            refuse(fmt::format("{} raw bytes", bytes.size()));
        return bytes;
    }
    NpyArray array = parse_npy(bytes, name);
    const bool narrows = argument.type == ElementType::bfloat16 && array.type == ElementType::float32;
    if ((array.type != argument.type && !narrows) || !is_same_layout(array.shape, wanted)) {
        refuse(fmt::format("{} of shape {}", name_of(array.type), shape_text(array.shape)));
    }
    return narrows ? converted_to(argument.type, array).data : std::move(array.data);
}

}  // namespace tutti::detail
