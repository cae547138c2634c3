#include "evaluation/device_comparer.h"

#include <algorithm>
#include <cmath>
#include <utility>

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

std::unique_ptr<Sequence> DeviceComparer::prepare(Buffer& actual, Buffer& wanted, Buffer& initial,
                                                  const BufferLayout& layout, CompareAs kind,
                                                  const Tolerance& tolerance) {
    constexpr std::size_t threads = 256;
    // Slightly strict, so that rounding to float cannot pass what the host would not.
    const auto strict = [](double bound) { return static_cast<float>(std::min(bound * 0.999, 1e30)); };
    // An update too small for a float would read as none, which is laxer. The host then judges all.
    if (tolerance.update > 0 && !std::isnormal(strict(tolerance.update))) kind = CompareAs::exact;
    const std::uint64_t words = layout.total / word_bytes;
    const Launch launch{
        .module = &support_,
        .entry = support_compare,
        .grid = {std::clamp<std::size_t>(words / (4 * threads), 1, 8192), 1, 1},
        .block = {threads, 1, 1},
        .arguments = {with_guards(actual), with_guards(wanted), with_guards(initial), by_value(words),
                      by_value<std::uint64_t>(layout.offset / word_bytes),
                      by_value<std::uint64_t>((layout.offset + layout.size) / word_bytes), by_value(kind),
                      by_value(strict(tolerance.relative)), by_value(strict(tolerance.absolute)),
                      by_value(strict(tolerance.update)), by_value(strict(tolerance.grain)),
                      with_guards(*doubt_)}};
    return device_.prepare({launch}, 1);
}

bool DeviceComparer::surely_agree(Sequence& comparison) {
    const std::string none(word_bytes, '\0');
    if (!std::exchange(is_doubt_cleared_, false)) doubt_->write(none);
    comparison.run();
    std::string doubt = none;
    doubt_->read(doubt);
    is_doubt_cleared_ = doubt == none;
    return is_doubt_cleared_;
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
