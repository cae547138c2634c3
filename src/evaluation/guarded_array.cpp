#include "evaluation/guarded_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "evaluation/contents.h"

namespace tutti::detail {
namespace {

/// A multiple of every alignment that sub-buffers, textures and pages need.
constexpr std::size_t guard_bytes = 64 << 10;

BufferLayout guarded_layout(const Argument& argument, const ArrayForm& form) {
    BufferLayout layout = bare_layout(argument, form);
    layout.total = (layout.size + 15) / 16 * 16 + 2 * guard_bytes;
    layout.offset = guard_bytes;
    return layout;
}

/// Random, so that copying one guard zone over another shows. Floats are signalling NaNs: they spoil a result
/// that reads them, and any arithmetic in place changes their bits.
void fill_guard(std::span<char> zone, ElementType type, std::mt19937_64& random) {
    std::uint64_t exponent = 0;
    if (type == ElementType::float64) exponent = 0x7ff0000000000000;
    if (type == ElementType::float32) exponent = 0x7f800000;
    if (type == ElementType::float16) exponent = 0x7c00;
    if (type == ElementType::bfloat16) exponent = 0x7f80;
    if (type == ElementType::float8_e5m2) exponent = 0x7c;
    const std::uint64_t below_quiet_bit = exponent == 0 ? ~exponent : (exponent & -exponent) / 2 - 1;
    for (std::size_t at = 0; at < zone.size(); at += size_of(type)) {
        std::uint64_t bits = exponent | (random() & below_quiet_bit) | (exponent == 0 ? 0x41 : 1);
        if (type == ElementType::float8_e4m3) bits |= 0x7f;
        std::memcpy(&zone[at], &bits, size_of(type));
    }
}

/// The type of its guard zones, and the unit in which a stray write is reported.
ElementType guard_type_of(const ItemType& type) {
    return type.is_struct() ? ElementType::uint8 : type.fields.front().type;
}

}  // namespace

GuardedArray::GuardedArray(Device& device, DeviceComparer* comparer, const Argument& argument, ArrayForm form,
                           std::string_view initial)
    : device_(device),
      comparer_(comparer),
      argument_(argument),
      form_(std::move(form)),
      layout_(guarded_layout(argument, form_)),
      is_updated_in_place_(argument.access != Access::read && !initial.empty()) {
    const bool is_packed = form_.type.is_packed();
    const ElementType type = guard_type_of(form_.type);
    // Appended, so that a large array is not zeroed only to be overwritten.
    image_.reserve(layout_.total);
    image_.append(layout_.offset, '\0')
        .append(initial.substr(0, is_packed ? layout_.size : 0))
        .resize(layout_.total);
    const std::span<char> whole(image_);
    std::mt19937_64 random(std::hash<std::string>{}(argument.name));
    fill_guard(whole.first(layout_.offset), type, random);
    fill_guard(whole.subspan(layout_.offset + layout_.size), type, random);
    if (!is_packed) {
        packed_initial_ = initial.empty() ? poisoned(form_) : initial;
    } else if (initial.empty()) {
        fill_with_poison(whole.subspan(layout_.offset, layout_.size), form_.type.fields.front().type);
    }
    live_ = device.allocate(layout_);
}

void GuardedArray::link(const Placements& placements) {
    placements_ = placements;
    if (!form_.type.is_packed())
        unpack(form_, packed_initial_, placements_, std::span(image_).subspan(layout_.offset, layout_.size));
    if (comparer_ != nullptr) device_image_ = upload(image_);
}

std::unique_ptr<Buffer> GuardedArray::upload(const std::string& image) const {
    auto copy = device_.allocate({layout_.total, 0, layout_.total});
    copy->write(image);
    return copy;
}

void GuardedArray::expect(const Verification& verify, FormedArray expected) {
    comparison_.reset();
    expectation_ = std::make_unique<Expectation>(argument_, verify, form_,
                                                 is_updated_in_place_ ? initial() : "", std::move(expected));
    if (expectation_->fields().empty()) expectation_.reset();
    if (comparer_ == nullptr || !expectation_) return;
    std::string image = image_;
    const std::span<char> memory = std::span(image).subspan(layout_.offset, layout_.size);
    if (form_.type.is_packed()) {
        expectation_->write_into(memory);
    } else {
        std::string packed(initial());
        expectation_->write_into(packed);
        unpack(form_, packed, placements_, memory);
    }
    device_expected_ = upload(image);
}

void GuardedArray::restore() {
    if (device_image_) {
        live_->copy_from(*device_image_);
    } else {
        live_->write(image_);
    }
}

void GuardedArray::read_back() {
    read_back_.resize(layout_.total);
    live_->read(read_back_);
}

std::string_view GuardedArray::packed_read_back() {
    if (form_.type.is_packed()) return inner(read_back_);
    return packed_read_back_ = pack(form_, inner(read_back_), placements_);
}

std::string_view GuardedArray::read() {
    read_back();
    return packed_read_back();
}

void GuardedArray::trade_contents(GuardedArray& other) {
    read_back();
    other.read_back();
    std::swap_ranges(&read_back_[layout_.offset],
                     &read_back_[layout_.offset + std::min(layout_.size, other.layout_.size)],
                     &other.read_back_[other.layout_.offset]);
    live_->write(read_back_);
    other.live_->write(other.read_back_);
}

bool GuardedArray::passes_on_device() {
    if (comparer_ == nullptr) return false;
    if (!comparison_) {
        CompareAs kind = argument_.access == Access::read ? CompareAs::exact : CompareAs::ignored;
        Tolerance tolerance;
        if (device_expected_) {
            // The device has one rule for a whole buffer, so it can pass a struct only if no bit differs.
            kind = compare_as(guard_type_of(form_.type));
            tolerance = expectation_->fields().front().tolerance;
        }
        Buffer& wanted = device_expected_ ? *device_expected_ : *device_image_;
        comparison_ = comparer_->prepare(*live_, wanted, *device_image_, layout_, kind, tolerance);
    }
    return comparer_->surely_agree(*comparison_);
}

void GuardedArray::check_guards() {
    passed_on_device_ = passes_on_device();
    if (passed_on_device_) return;
    read_back();
    const bool counts_numbers = form_.type.is_packed() && !form_.type.is_struct();
    const auto width =
        static_cast<std::ptrdiff_t>(counts_numbers ? size_of(guard_type_of(form_.type)) : form_.type.size);
    const auto length = static_cast<std::ptrdiff_t>(layout_.size) / width;
    const auto check_zone = [&](std::size_t begin, std::size_t end) {
        if (std::memcmp(&read_back_[begin], &image_[begin], end - begin) == 0) return;
        const auto changed =
            std::mismatch(&read_back_[begin], &read_back_[end], &image_[begin]).first - read_back_.data();
        const std::ptrdiff_t distance = changed - static_cast<std::ptrdiff_t>(layout_.offset);
        const std::ptrdiff_t index = (distance < 0 ? distance - width + 1 : distance) / width;
        throw DeviceError(Status::out_of_bounds, fmt::format("wrote to {}[{}], outside its {} elements",
                                                             argument_.name, index, length));
    };
    check_zone(layout_.offset + layout_.size, layout_.total);
    check_zone(0, layout_.offset);
}

void GuardedArray::check_contents() {
    if (passed_on_device_) return;
    if (argument_.access == Access::read && inner(read_back_) != initial_memory()) {
        std::string change = argument_.name + " differs in its padding, or in the bits of a zero or NaN";
        const std::string_view actual = packed_read_back();
        for (const Field& field : form_.type.fields) {
            const auto found =
                find_mismatch(field.type, form_.column(actual, field), form_.column(initial(), field), {});
            if (found)
                change =
                    place_in_words(argument_.name, form_, form_.whole(), field, found->first) + found->text;
        }
        throw DeviceError(Status::wrong_result, "changed a read-only input: " + change);
    }
    if (!expectation_) return;
    if (const auto mismatch = expectation_->mismatch(packed_read_back()))
        throw DeviceError(Status::wrong_result, *mismatch);
}

}  // namespace tutti::detail
