#include "store/h5_group.h"

#include <hdf5.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "store/file_seal.h"

namespace tutti::detail::h5 {
namespace {

constexpr std::size_t slab_bytes = std::size_t{1} << 18;
constexpr std::size_t small_bytes =
    4096;  ///< Up to here, an index of chunks costs more than compressing saves.
constexpr unsigned most_listed_links = 64;
constexpr unsigned usual_name_bytes = 9;
constexpr char escape_byte = '\xC0';

[[noreturn]] void fail() {
    const int system_error = errno;
    std::string cause = "HDF5 gave no cause";
    const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
        if (depth > 0 || error->desc == nullptr) return 0;
        *static_cast<std::string*>(text) = error->maj_num == H5E_IO ? "" : error->desc;
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
    throw std::runtime_error(cause.empty() ? std::strerror(system_error) : cause.substr(0, cause.find('\n')));
}

template <class Result>
Result checked(Result result) {
    if (result < 0) fail();
    return result;
}

Handle text_type(std::size_t size) {
    Handle type(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(type.get(), size));
    checked(H5Tset_cset(type.get(), H5T_CSET_UTF8));
    if (size != H5T_VARIABLE) checked(H5Tset_strpad(type.get(), H5T_STR_NULLPAD));
    return type;
}

/// The enumeration that h5py reads as NumPy's bool.
Handle boolean_type() {
    Handle type(H5Tenum_create(H5T_NATIVE_INT8));
    for (const std::int8_t value : {0, 1})
        checked(H5Tenum_insert(type.get(), value ? "TRUE" : "FALSE", &value));
    return type;
}

Handle type_of(Element element) {
    using enum Element::Kind;
    if (element.kind == text) return text_type(element.size);
    if (element.kind == boolean) return boolean_type();
    if (element.kind == real)
        return Handle(H5Tcopy(element.size == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
    Handle type(H5Tcopy(element.kind == integer ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64));
    checked(H5Tset_size(type.get(), element.size));
    return type;
}

Handle list_space(hsize_t rows) { return Handle(H5Screate_simple(1, &rows, nullptr)); }

std::size_t slab_rows(std::size_t element_size, std::size_t rows) {
    return std::min(rows, std::max<std::size_t>(1, slab_bytes / element_size));
}

/// Calls `move` with each slab, and with its selections in memory and in the file.
template <class Move>
void for_each_slab(const Handle& type, std::size_t rows, Move move) {
    const std::size_t size = H5Tget_size(type.get());
    const std::size_t step = slab_rows(size, rows);
    std::vector<std::byte> buffer(step * size);
    const Handle in_file = list_space(rows);
    for (hsize_t first = 0; first < rows; first += step) {
        const hsize_t count = std::min<hsize_t>(step, rows - first);
        checked(H5Sselect_hyperslab(in_file.get(), H5S_SELECT_SET, &first, nullptr, &count, nullptr));
        move(Slab{first, count, buffer.data()}, list_space(count).get(), in_file.get());
    }
}

/// HDF5 would clear a megabyte for each column that it converts, however short.
Handle transfer_of(const Handle& type, std::size_t rows) {
    constexpr std::size_t widest_number = 16;
    const std::size_t size = H5Tget_size(type.get());
    Handle transfer(H5Pcreate(H5P_DATASET_XFER));
    checked(H5Pset_buffer(transfer.get(), small_bytes + slab_rows(size, rows) * std::max(size, widest_number),
                          nullptr, nullptr));
    return transfer;
}

void write_dataset(hid_t group, const std::string& name, const Handle& type, std::size_t rows,
                   bool repetitive, const SlabAction& fill) {
    const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
    checked(H5Pset_obj_track_times(layout.get(), false));
    const std::size_t size = H5Tget_size(type.get());
    // Wide text of fixed width is mostly padding.
    if (rows * size > small_bytes && (repetitive || size > 2 * sizeof(double))) {
        const hsize_t chunk = slab_rows(size, rows);
        checked(H5Pset_chunk(layout.get(), 1, &chunk));
        checked(H5Pset_deflate(layout.get(), 1));
    } else if (rows * size <= small_bytes) {
        checked(H5Pset_layout(layout.get(), H5D_COMPACT));
        checked(H5Pset_dset_no_attrs_hint(layout.get(), true));
    }
    const Handle dataset(H5Dcreate2(group, name.c_str(), type.get(), list_space(rows).get(), H5P_DEFAULT,
                                    layout.get(), H5P_DEFAULT));
    for_each_slab(type, rows, [&](const Slab& slab, hid_t in_memory, hid_t in_file) {
        fill(slab);
        checked(H5Dwrite(dataset.get(), type.get(), in_memory, in_file, transfer_of(type, rows).get(),
                         slab.data));
    });
}

std::size_t length_of(const Handle& dataset, const std::string& name) {
    const Handle space(H5Dget_space(dataset.get()));
    if (H5Sget_simple_extent_ndims(space.get()) != 1) throw std::runtime_error(name + " is not a column");
    return checked(H5Sget_simple_extent_npoints(space.get()));
}

Handle type_of_column(const Handle& group, const std::string& name) {
    return Handle(H5Dget_type(Handle(H5Dopen2(group.get(), name.c_str(), H5P_DEFAULT)).get()));
}

void read_dataset(hid_t group, const std::string& name, const Handle& type, std::size_t rows,
                  const SlabAction& use) {
    const Handle dataset(H5Dopen2(group, name.c_str(), H5P_DEFAULT));
    if (length_of(dataset, name) != rows)
        throw std::runtime_error("column " + name + " has the wrong length");
    for_each_slab(type, rows, [&](const Slab& slab, hid_t in_memory, hid_t in_file) {
        checked(
            H5Dread(dataset.get(), type.get(), in_memory, in_file, transfer_of(type, rows).get(), slab.data));
        use(slab);
    });
}

void write_scalar(hid_t group, const std::string& owner, const std::string& name, const Handle& type,
                  const void* value) {
    const Handle space(H5Screate(H5S_SCALAR));
    const Handle attribute(H5Acreate_by_name(group, owner.c_str(), name.c_str(), type.get(), space.get(),
                                             H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(attribute.get(), type.get(), value));
}

void read_scalar(hid_t group, const std::string& name, const Handle& type, void* value) {
    const Handle attribute(H5Aopen(group, name.c_str(), H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.get())).get()) != 1) {
        throw std::runtime_error("attribute " + name + " is not one value");
    }
    checked(H5Aread(attribute.get(), type.get(), value));
}

/// Frees the string that HDF5 allocated.
std::string take_text(char* text) {
    const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, H5free_memory);
    return text == nullptr ? "" : unescape_zeros(text);
}

/// Runs `work` alone, since HDF5 may be built without thread safety, and without HDF5's printing of errors.
void with_library(const std::function<void()>& work) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    // After a failed write, HDF5's own clean-up at exit crashes on the file that it could not close.
    H5dont_atexit();
    std::exception_ptr failure;
    H5E_BEGIN_TRY {
        try {
            work();
        } catch (...) {  // The end of this block restores the program's own printing, so nothing may skip it.
            failure = std::current_exception();
        }
    }
    H5E_END_TRY;
    if (failure) std::rethrow_exception(failure);
}

Handle file_access() {
    Handle access(H5Pcreate(H5P_FILE_ACCESS));
    checked(H5Pset_fapl_sec2(access.get()));
    // A results file never changes once it has its name, so locks could only get in the way.
    checked(H5Pset_file_locking(access.get(), false, true));
    return access;
}

using FillFile = std::function<void(const std::shared_ptr<FileSink>&)>;

void fill_and_seal(const std::string& path, const std::function<hid_t(hid_t access)>& open,
                   const FillFile& fill) {
    with_library([&] {
        const Handle access = file_access();
        // The format of 1.10 has checksums on its own structures.
        checked(H5Pset_libver_bounds(access.get(), H5F_LIBVER_V110, H5F_LIBVER_V110));
        // Through either of these caches, a write could fail as late as the destructor of a handle.
        checked(H5Pset_cache(access.get(), 0, 0, 0, 1));
        checked(H5Pset_sieve_buf_size(access.get(), 0));
        Handle file(open(access.get()));
        fill(std::make_shared<FileSink>(Handle(H5Gopen2(file.get(), "/", H5P_DEFAULT))));
        checked(H5Fflush(file.get(), H5F_SCOPE_LOCAL));
        checked(H5Fclose(file.release()));
    });
    append_seal(path);
}

void empty_root(const Handle& file, const std::vector<std::string>& kept) {
    const auto add_name = [](hid_t, const char* name, const auto*, void* names) -> herr_t {
        static_cast<std::vector<std::string>*>(names)->emplace_back(name);
        return 0;
    };
    std::vector<std::string> attributes;
    std::vector<std::string> children;
    checked(H5Aiterate2(file.get(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_name, &attributes));
    checked(H5Literate(file.get(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_name, &children));
    for (const std::string& name : attributes) checked(H5Adelete(file.get(), name.c_str()));
    for (const std::string& name : children) {
        if (std::ranges::count(kept, name) == 0) checked(H5Ldelete(file.get(), name.c_str(), H5P_DEFAULT));
    }
}

}  // namespace

Handle::Handle(std::int64_t id) : id_(checked(id)) {}

Handle::~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
}

std::string escape_zeros(std::string_view text) {
    std::string escaped;
    escaped.reserve(text.size());
    for (const char byte : text) {
        if (byte == '\0' || byte == escape_byte) {
            escaped += {escape_byte, byte == '\0' ? '\x80' : '\x81'};
        } else {
            escaped += byte;
        }
    }
    return escaped;
}

std::string unescape_zeros(std::string_view text) {
    std::string plain;
    for (std::size_t at = text.find(escape_byte); at < text.size() - 1; at = text.find(escape_byte)) {
        plain.append(text, 0, at) += text[at + 1] == '\x80' ? '\0' : escape_byte;
        text.remove_prefix(at + 2);
    }
    return plain.append(text);
}

FileSink FileSink::create_group(const std::string& name, std::size_t children) {
    const Handle properties(H5Pcreate(H5P_GROUP_CREATE));
    checked(H5Pset_obj_track_times(properties.get(), false));
    checked(H5Pset_link_creation_order(properties.get(), H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    // An index of the links takes kilobytes, so a table of usual width goes without.
    checked(H5Pset_link_phase_change(properties.get(), most_listed_links, most_listed_links));
    checked(H5Pset_est_link_info(properties.get(), std::min<std::size_t>(children, most_listed_links),
                                 usual_name_bytes));
    return FileSink(
        Handle(H5Gcreate2(handle_.get(), name.c_str(), H5P_DEFAULT, properties.get(), H5P_DEFAULT)));
}

Handle FileSink::find(const std::string& path) const {
    return Handle(H5Oopen(handle_.get(), path.c_str(), H5P_DEFAULT));
}

void FileSink::link(const std::string& name, const Handle& object) {
    checked(H5Olink(object.get(), handle_.get(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

Group Group::open(const std::string& name) const {
    return {Handle(H5Gopen2(handle_.get(), name.c_str(), H5P_DEFAULT)), most_rows_};
}

std::size_t Group::child_count() const {
    H5G_info_t info{};
    checked(H5Gget_info(handle_.get(), &info));
    return info.nlinks;
}

bool Group::has_child(const std::string& name) const {
    return checked(H5Lexists(handle_.get(), name.c_str(), H5P_DEFAULT)) > 0;
}

bool Group::has_attribute(const std::string& name) const {
    return checked(H5Aexists(handle_.get(), name.c_str())) > 0;
}

void FileSink::write_attribute(const std::string& name, Element element, const void* value) {
    write_scalar(handle_.get(), ".", name, type_of(element), value);
}

void Group::read_attribute(const std::string& name, Element element, void* value) const {
    read_scalar(handle_.get(), name, type_of(element), value);
}

void FileSink::write_text(const std::string& name, std::string_view text, const std::string& owner) {
    const std::string escaped = escape_zeros(text);
    const char* pointer = escaped.c_str();
    write_scalar(handle_.get(), owner, name, text_type(H5T_VARIABLE), static_cast<const void*>(&pointer));
}

std::string Group::read_text(const std::string& name) const {
    char* text = nullptr;
    read_scalar(handle_.get(), name, text_type(H5T_VARIABLE), static_cast<void*>(&text));
    return take_text(text);
}

std::size_t Group::rows_of(const std::string& column) const {
    const std::size_t rows = length_of(Handle(H5Dopen2(handle_.get(), column.c_str(), H5P_DEFAULT)), column);
    if (rows > most_rows_) throw std::runtime_error("column " + column + " is longer than the file");
    return rows;
}

std::size_t Group::width_of(const std::string& column) const {
    const std::size_t width = H5Tget_size(type_of_column(handle_, column).get());
    if (width > most_rows_) throw std::runtime_error("column " + column + " is wider than the file");
    return width;
}

bool Group::holds_text(const std::string& column) const {
    return checked(H5Tget_class(type_of_column(handle_, column).get())) == H5T_STRING;
}

void FileSink::write_column(const std::string& name, Element element, std::size_t rows,
                            const SlabAction& fill) {
    write_dataset(handle_.get(), name, type_of(element), rows, element.repetitive, fill);
}

void Group::read_column(const std::string& name, Element element, std::size_t rows,
                        const SlabAction& use) const {
    read_dataset(handle_.get(), name, type_of(element), rows, use);
}

void FileSink::write_texts(const std::string& name, std::size_t rows, const TextAt& text_at,
                           bool repetitive) {
    std::vector<std::string> texts;
    write_dataset(handle_.get(), name, text_type(H5T_VARIABLE), rows, repetitive, [&](const Slab& slab) {
        texts.resize(slab.count);
        for (std::size_t k = 0; k < slab.count; ++k) {
            texts[k] = escape_zeros(text_at(slab.first + k));
            // A null string reads as empty, and is much faster since it takes no place in the file's heap.
            static_cast<const char**>(slab.data)[k] = texts[k].empty() ? nullptr : texts[k].c_str();
        }
    });
}

void Group::read_texts(const std::string& name, std::size_t rows,
                       const std::function<void(std::size_t, std::string)>& use) const {
    read_dataset(handle_.get(), name, text_type(H5T_VARIABLE), rows, [&](const Slab& slab) {
        for (std::size_t k = 0; k < slab.count; ++k) {
            use(slab.first + k, take_text(static_cast<char**>(slab.data)[k]));
        }
    });
}

void write_file(const std::string& path, const FillFile& fill) {
    const auto create = [&](hid_t access) {
        return H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
    };
    fill_and_seal(path, create, fill);
}

void rewrite_file(const std::string& path, const std::vector<std::string>& kept, const FillFile& fill) {
    const auto open = [&](hid_t access) {
        Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, access));
        empty_root(file, kept);
        return file.release();
    };
    fill_and_seal(path, open, fill);
}

void read_file(const std::string& path, const std::function<void(const Group&, bool is_sealed)>& use) {
    with_library([&] {
        const Handle access = file_access();
        const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.get()));
        hsize_t size = 0;
        checked(H5Fget_filesize(file.get(), &size));
        haddr_t used = 0;
        checked(H5Fget_eoa(file.get(), &used));
        void* descriptor = nullptr;
        checked(H5Fget_vfd_handle(file.get(), access.get(), &descriptor));
        if (size > used && !seal_matches(*static_cast<int*>(descriptor), used))
            throw std::runtime_error("it fails its checksum");
        use(Group(Handle(H5Gopen2(file.get(), "/", H5P_DEFAULT)), size), size > used);
    });
}

}  // namespace tutti::detail::h5
