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

BufferLayout guarded_layout(const Argument& argument, const Shape& shape) {
    BufferLayout layout = bare_layout(argument, shape);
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
    const std::uint64_t below_quiet_bit = exponent == 0 ? ~exponent : (exponent & -exponent) / 2 - 1;
    for (std::size_t at = 0; at < zone.size(); at += size_of(type)) {
        const std::uint64_t bits = exponent | (random() & below_quiet_bit) | (exponent == 0 ? 0x41 : 1);
        std::memcpy(&zone[at], &bits, size_of(type));
    }
}

void fill_with_poison(std::span<char> data, ElementType type) {
    poison_of(type).copy(data.data(), data.size());
    repeat_first_element(data, type);
}

}  // namespace

GuardedArray::GuardedArray(Device& device, DeviceComparer* comparer, const Argument& argument, Shape shape,
                           std::string_view initial)
    : device_(device),
      comparer_(comparer),
      argument_(argument),
      shape_(std::move(shape)),
      layout_(guarded_layout(argument, shape_)),
      is_updated_in_place_(argument.access != Access::read && !initial.empty()) {
    // Appended, so that a large array is not zeroed only to be overwritten.
    image_.reserve(layout_.total);
    image_.append(layout_.offset, '\0').append(initial.substr(0, layout_.size)).resize(layout_.total);
    const std::span<char> whole(image_);
    std::mt19937_64 random(std::hash<std::string>{}(argument.name));
    fill_guard(whole.first(layout_.offset), argument.type, random);
    fill_guard(whole.subspan(layout_.offset + layout_.size), argument.type, random);
    if (initial.empty()) fill_with_poison(whole.subspan(layout_.offset, layout_.size), argument.type);

    live_ = device.allocate(layout_);
    if (comparer_ != nullptr) device_image_ = upload(image_);
}

std::unique_ptr<Buffer> GuardedArray::upload(const std::string& image) const {
    auto copy = device_.allocate({layout_.total, 0, layout_.total});
    copy->write(image);
    return copy;
}

void GuardedArray::expect(std::string expected, const Tolerance& tolerance) {
    expected_ = std::move(expected);
    tolerance_ = tolerance;
    if (comparer_ == nullptr) return;
    std::string image = image_;
    expected_.copy(&image[layout_.offset], layout_.size);
    comparison_.reset();
    device_expected_ = upload(image);
}

void GuardedArray::restore() {
    if (device_image_) {
        live_->copy_from(*device_image_);
    } else {
        live_->write(image_);
    }
}

std::string_view GuardedArray::read() {
    read_back_.resize(layout_.total);
    live_->read(read_back_);
    return inner(read_back_);
}

void GuardedArray::trade_contents(GuardedArray& other) {
    const std::string own(read());
    other.read().copy(&read_back_[layout_.offset], layout_.size);
    own.copy(&other.read_back_[other.layout_.offset], other.layout_.size);
    live_->write(read_back_);
    other.live_->write(other.read_back_);
}

bool GuardedArray::passes_on_device() {
    if (comparer_ == nullptr) return false;
    if (!comparison_) {
        CompareAs kind = argument_.access == Access::read ? CompareAs::exact : CompareAs::ignored;
        if (device_expected_) kind = compare_as(argument_.type);
        Buffer& wanted = device_expected_ ? *device_expected_ : *device_image_;
        comparison_ = comparer_->prepare(*live_, wanted, *device_image_, layout_, kind, tolerance_);
    }
    return comparer_->surely_agree(*comparison_);
}

void GuardedArray::check_guards() {
    passed_on_device_ = passes_on_device();
    if (passed_on_device_) return;
    read();
    const auto width = static_cast<std::ptrdiff_t>(size_of(argument_.type));
    const auto length = static_cast<std::ptrdiff_t>(layout_.size) / width;
    const auto check_zone = [&](std::size_t begin, std::size_t end) {
        if (std::memcmp(&read_back_[begin], &image_[begin], end - begin) == 0) return;
        const auto changed =
            std::mismatch(&read_back_[begin], &read_back_[end], &image_[begin]).first - read_back_.data();
        const std::ptrdiff_t index = changed / width - static_cast<std::ptrdiff_t>(layout_.offset) / width;
        throw DeviceError(Status::out_of_bounds, fmt::format("wrote to {}[{}], outside its {} elements",
                                                             argument_.name, index, length));
    };
    check_zone(layout_.offset + layout_.size, layout_.total);
    check_zone(0, layout_.offset);
}

void GuardedArray::check_contents() {
    if (passed_on_device_) return;
    const std::string_view actual = inner(read_back_);
    if (argument_.access == Access::read && actual != initial()) {
        const std::string change = find_mismatch(argument_, actual, initial(), {})
                                       .value_or(argument_.name + " differs in the bits of a zero or NaN");
        throw DeviceError(Status::wrong_result, "changed a read-only input: " + change);
    }
    if (const auto mismatch = find_mismatch(argument_, actual, expected_, tolerance_, initial()))
        throw DeviceError(Status::wrong_result, *mismatch);
}

}  // namespace tutti::detail
