#include "evaluation/device_comparer.h"

#include <algorithm>

namespace tutti::detail {
namespace {

constexpr std::size_t word_bytes = 4;

template <class Scalar>
LaunchArgument by_value(Scalar value) {
    return {.bytes = {reinterpret_cast<const char*>(&value), sizeof value}};
}

LaunchArgument with_guards(Buffer& buffer) {
    return {.kind = LaunchArgument::Kind::whole_allocation, .buffer = &buffer};
}

}  // namespace

DeviceComparer::DeviceComparer(Device& device, Module& support)
    : device_(device), support_(support), doubt_(device.allocate({word_bytes, 0, word_bytes})) {}

bool DeviceComparer::surely_agree(Buffer& actual, Buffer& wanted, const BufferLayout& layout, CompareAs kind,
                                  const Tolerance& tolerance) {
    constexpr std::size_t threads = 256;
    // Slightly strict, so that rounding to float cannot pass what the host would not.
    const auto strict = [](double bound) {
        return by_value(static_cast<float>(std::min(bound * 0.999, 1e30)));
    };
    const std::uint64_t words = layout.total / word_bytes;
    const Launch launch{
        .module = &support_,
        .entry = support_compare,
        .grid = {std::clamp<std::size_t>(words / (4 * threads), 1, 8192), 1, 1},
        .block = {threads, 1, 1},
        .arguments = {with_guards(actual), with_guards(wanted), by_value(words),
                      by_value<std::uint64_t>(layout.offset / word_bytes),
                      by_value<std::uint64_t>((layout.offset + layout.size) / word_bytes), by_value(kind),
                      strict(tolerance.relative), strict(tolerance.absolute), with_guards(*doubt_)}};
    const std::string none(word_bytes, '\0');
    std::string doubt = none;
    doubt_->write(none);
    device_.prepare({launch}, 1)->run();
    doubt_->read(doubt);
    return doubt == none;
}

CompareAs compare_as(ElementType type) {
    switch (type) {
        case ElementType::float32:
            return CompareAs::float32;
        case ElementType::float64:
            return CompareAs::float64;
        case ElementType::float16:
            return CompareAs::float16;
        case ElementType::bfloat16:
            return CompareAs::bfloat16;
        default:
            return CompareAs::exact;
    }
}

}  // namespace tutti::detail
