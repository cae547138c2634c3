#include "job/data_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <optional>

#include "job/sections.h"

namespace tutti::detail {
namespace {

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
    if (x.back() != y.back()) return false;
    return x.back() == 0 || std::ranges::includes(x, y) || std::ranges::includes(y, x);
}

/// Floats that NumPy lacks may travel as unsigned integers.
bool holds_bits_of(ElementType stored, ElementType wanted) {
    const ElementType bits = size_of(wanted) == 1 ? ElementType::uint8 : ElementType::uint16;
    return stored == wanted || (npy_type_for(wanted) != wanted && stored == bits);
}

ElementType number_type_of(const Field& field) {
    if (!field.is_complex) return field.type;
    return field.type == ElementType::float32 ? ElementType::complex64 : ElementType::complex128;
}

/// Copies `count` numbers of each item from rows of `stride` bytes to rows of `target_stride`.
void copy_numbers(ElementType from, const char* source, std::size_t stride, ElementType to, char* target,
                  std::size_t target_stride, std::size_t count, std::size_t items) {
    for (std::size_t item = 0; item < items; ++item, source += stride, target += target_stride) {
        if (holds_bits_of(from, to)) {
            std::memcpy(target, source, count * size_of(to));
            continue;
        }
        for (std::size_t k = 0; k < count; ++k) {
            if (is_floating(from)) store_number(to, target, k, load_number(from, source, k));
            if (!is_floating(from)) store_integer(to, target, k, load_integer(from, source, k));
        }
    }
}

class DataFile {
public:
    DataFile(const Job& job, const Argument& argument, const Contents& contents, const ByteSource& file)
        : job_(job),
          argument_(argument),
          contents_(contents),
          file_(contents.member.empty() ? file : npz_member(file, contents.member)) {
        if (contents.kind == Contents::Kind::npy_file) npy_.emplace(file_);
    }

    /// Where its items go. Throws InputError if they do not fit.
    Box place_in(const ArrayForm& form) const {
        if (npy_) check_type(form);
        if (has_shape(form, form.shape)) return form.whole();
        const bool is_expected = &contents_ == &argument_.expect;
        if (is_expected && has_shape(form, form.compared.length)) return form.compared;
        if (!npy_) refuse(form);
        Shape own = npy_->outline().shape;
        own.resize(form.shape.size());
        if (!has_shape(form, own)) refuse(form);
        for (std::size_t k = 0; k < own.size(); ++k) {
            if (own[k] > form.shape[k] || (own[k] < form.shape[k] && !may_be_padded(k))) refuse(form);
        }
        return {Shape(own.size()), own};
    }

    FileContents read(const ArrayForm& form) const {
        FileContents contents{place_in(form)};
        const ArrayForm own{form.type, contents.place.length};
        if (!npy_) {
            contents.packed = file_.read(0, file_.size);
            if (form.type.is_struct()) contents.packed = pack(own, contents.packed, {});
            return contents;
        }
        NpyArray array = npy_->read();
        if (!form.type.is_struct() && holds_bits_of(part_of(array.type), form.type.fields.front().type)) {
            contents.packed = std::move(array.data);
            return contents;
        }
        contents.packed.resize(own.packed_bytes());
        for (const Field& field : form.type.fields) {
            const NpyField stored = stored_field(form, field);
            const ElementType type = part_of(stored.type);
            const std::size_t stride =
                form.type.is_struct() ? array.shape.back() : field.count * size_of(type);
            copy_numbers(type, array.data.data() + stored.offset, stride, field.type,
                         own.column_in(contents.packed, field).data(), field.packed_size(), field.count,
                         own.items());
        }
        return contents;
    }

private:
    /// With a last axis for the lanes, if there are several.
    static Shape with_lanes(const ArrayForm& form, Shape shape) {
        const std::size_t count = form.type.fields.front().count;
        if (!form.type.is_struct() && count > 1) shape.push_back(count);
        return shape;
    }

    bool has_shape(const ArrayForm& form, const Shape& shape) const {
        const ArrayForm wanted{form.type, shape};
        if (!npy_) return file_.size == (form.type.is_struct() ? wanted.bytes() : wanted.packed_bytes());
        Shape own = npy_->outline().shape;
        if (is_complex(npy_->outline().type)) own.push_back(2);
        if (form.type.is_struct()) own.pop_back();
        return is_same_layout(own, with_lanes(form, shape));
    }

    bool may_be_padded(std::size_t axis) const {
        const std::vector<std::string> used = names_in(argument_.shape[axis]);
        const std::vector<std::string> tuned = names_of(job_.parameters);
        return argument_.shape.size() > 1 && std::ranges::find_first_of(used, tuned) != used.end();
    }

    NpyField stored_field(const ArrayForm& form, const Field& field) const {
        const NpyFile& npy = npy_.value();
        if (!form.type.is_struct()) return {"", npy.outline().type};
        const auto found = std::ranges::find(npy.fields(), field.path, &NpyField::path);
        if (found != npy.fields().end()) return *found;
        fail_at(contents_.text.origin,
                fmt::format("{} has no field '{}', which {} has", file_.name, field.path, form.type.name));
    }

    /// One file serves all the types that a parameter gives.
    bool converts(ElementType stored, ElementType wanted) const {
        if (holds_bits_of(stored, wanted) || stored == npy_type_for(wanted)) return true;
        if (stored == ElementType::boolean && wanted == ElementType::uint8) return true;
        return is_floating(stored) == is_floating(wanted) && !names_in_type(argument_).empty();
    }

    void check_type(const ArrayForm& form) const {
        if (npy_ && form.type.is_struct() == npy_->fields().empty()) refuse(form);
        for (const Field& field : form.type.fields) {
            const NpyField stored = stored_field(form, field);
            const bool has_type = converts(part_of(stored.type), field.type);
            if (!form.type.is_struct()) return has_type ? void() : refuse(form);
            if (has_type && stored.count * (is_complex(stored.type) ? 2 : 1) == field.count) continue;
            fail_at(contents_.text.origin, fmt::format("'{}' is {} x {} in {}, but {} x {} in {}", field.path,
                                                       stored.count, name_of(stored.type), file_.name,
                                                       field.count, name_of(field.type), form.type.name));
        }
    }

    [[noreturn]] void refuse(const ArrayForm& form) const {
        std::string found = fmt::format("{} raw bytes", file_.size);
        if (npy_) {
            Shape shape = npy_->outline().shape;
            if (!npy_->fields().empty()) shape.pop_back();
            found = fmt::format("{} of shape {}",
                                npy_->fields().empty() ? name_of(npy_->outline().type) : "records",
                                shape_text(shape));
        }
        const Field& first = form.type.fields.front();
        const bool is_named = form.type.is_struct() || first.is_complex;
        fail_at(contents_.text.origin,
                fmt::format("{} holds {}, but '{}' is {} of shape {}", file_.name, found, argument_.name,
                            is_named ? form.type.name : name_of(first.type),
                            shape_text(is_named ? form.shape : with_lanes(form, form.shape))));
    }

    const Job& job_;
    const Argument& argument_;
    const Contents& contents_;
    ByteSource file_;
    std::optional<NpyFile> npy_;
};

ByteSource bundled_file(const Job& job, const Contents& contents) {
    const std::string& name = contents.text.text;
    const auto lent = job.arrays.find(name);
    return bytes_in_memory(name, lent != job.arrays.end() ? lent->second.view : job.files.at(name));
}

std::vector<std::string> names_in_form(const Argument& argument) {
    std::vector<std::string> names = names_in_type(argument);
    std::vector<Expression> expressions = argument.shape;
    for (const Slice& slice : argument.compared)
        expressions.insert(expressions.end(), {slice.start, slice.stop});
    for (const Expression& expression : expressions) {
        if (!expression.empty()) std::ranges::move(names_in(expression), std::back_inserter(names));
    }
    return names;
}

}  // namespace

void check_data_file(const Job& job, const Argument& argument, const Contents& contents,
                     const ByteSource& file) {
    const DataFile data(job, argument, contents, file);
    const ScopeSample sample = sample_scopes(job, names_in_form(argument));
    if (!sample.is_complete) return;
    Scope scope = first_scope(job);
    std::exception_ptr first_fault;
    for (const NamedValues& changes : sample.changes) {
        try {
            data.place_in(form_of(job, argument, scope.add(changes)));
            return;
        } catch (const InputError&) {
            if (!first_fault) first_fault = std::current_exception();
        }
    }
    std::rethrow_exception(first_fault);
}

void check_data_files(const Job& job, const Scope& scope) {
    for (const Argument& argument : job.arguments) {
        const ArrayForm form = form_of(job, argument, scope);
        for (const Contents* contents : {&argument.fill, &argument.expect}) {
            if (contents->is_file())
                DataFile(job, argument, *contents, bundled_file(job, *contents)).place_in(form);
        }
    }
}

FileContents read_data_file(const Job& job, const Argument& argument, const Contents& contents,
                            const ArrayForm& form) {
    return DataFile(job, argument, contents, bundled_file(job, contents)).read(form);
}

NpyArray as_npy_array(const ArrayForm& form, std::string packed) {
    const Field& first = form.type.fields.front();
    NpyArray array{number_type_of(first), form.shape};
    if (!form.type.is_struct()) {
        if (first.count > 1 && !first.is_complex) array.shape.push_back(first.count);
        array.data = std::move(packed);
        return array;
    }
    std::size_t stride = 0;
    for (const Field& field : form.type.fields) stride += field.count * size_of(npy_type_for(field.type));
    array.type = ElementType::uint8;
    array.shape.push_back(stride);
    array.data.resize(stride * form.items());
    std::vector<std::string> fields;
    std::size_t offset = 0;
    for (const Field& field : form.type.fields) {
        const ElementType type = npy_type_for(field.type);
        const std::size_t count = field.count / (field.is_complex ? 2 : 1);
        fields.push_back(fmt::format("('{}', '{}'{})", field.path,
                                     npy_type_code(npy_type_for(number_type_of(field))),
                                     count > 1 ? ", " + shape_text({count}) : ""));
        copy_numbers(field.type, form.column(packed, field).data(), field.packed_size(), type,
                     array.data.data() + offset, stride, field.count, form.items());
        offset += field.count * size_of(type);
    }
    array.records = "[" + join(fields, ", ") + "]";
    return array;
}

}  // namespace tutti::detail
