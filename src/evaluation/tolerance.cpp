#include "evaluation/tolerance.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace tutti::detail {
namespace {

double default_relative(ElementType type) {
    switch (type) {
        case ElementType::float64:
            return 1e-10;
        case ElementType::float32:
            return 1e-4;
        case ElementType::float16:
            return 1e-2;
        case ElementType::float8_e4m3:
        case ElementType::float8_e5m2:
            return rounding_step(type);
        default:
            return 4e-2;
    }
}

/// A sample of the sizes of `values - offsets`, in order, without zeros and infinities.
std::vector<double> sorted_magnitudes(ElementType type, std::string_view values,
                                      std::string_view offsets = {}) {
    const std::size_t bytes = offsets.empty() ? values.size() : std::min(values.size(), offsets.size());
    const std::size_t count = bytes / size_of(type);
    const std::size_t stride = (count / 16384) | 1;
    std::vector<double> magnitudes;
    for (std::size_t i = 0; i < count; i += stride) {
        const double offset = offsets.empty() ? 0 : load_number(type, offsets.data(), i);
        const double magnitude = std::abs(load_number(type, values.data(), i) - offset);
        if (magnitude > 0 && std::isfinite(magnitude)) magnitudes.push_back(magnitude);
    }
    std::ranges::sort(magnitudes);
    return magnitudes;
}

double middle_of(const std::vector<double>& sorted) {
    return sorted.empty() ? 0 : sorted[(sorted.size() - 1) / 2];
}

/// A large value that many elements share, or nearly so: -1e9, or x - 1e4. A small one could be a true result
/// among rounding errors, as the ones of an identity matrix are.
bool looks_like_a_mask(double magnitude, const std::vector<double>& sorted) {
    if (magnitude < 999) return false;
    const auto alike = static_cast<std::size_t>(std::ranges::upper_bound(sorted, magnitude * 1.005) -
                                                std::ranges::lower_bound(sorted, magnitude * 0.995));
    return alike >= std::max<std::size_t>(2, sorted.size() / 20);
}

/// The median, so that a few huge values cannot widen the tolerance of all others. Many can, so masks are
/// left out where they dwarf the rest.
double typical_magnitude(const std::vector<double>& sorted) {
    std::vector<double> unmasked;
    for (const double magnitude : sorted) {
        if (!looks_like_a_mask(magnitude, sorted)) unmasked.push_back(magnitude);
    }
    const bool is_masked = !unmasked.empty() && 100 * middle_of(unmasked) < middle_of(sorted);
    return middle_of(is_masked ? unmasked : sorted);
}

}  // namespace

double Tolerance::bound(double expected, double before) const {
    const double plain = absolute + relative * std::abs(expected);
    if (update == 0) return plain;
    // An update of n rounding steps may be added in n parts, whose errors come to less than 2 sqrt(n) steps.
    const double step = plain * grain;
    const double change = std::fmax(std::abs(expected - before), update);
    return std::min(plain, 2 * (std::sqrt(change) * std::sqrt(step) + step));
}

Tolerance tolerance_for(const Argument& argument, const Verification& verify, ElementType type,
                        std::string_view expected, std::string_view initial, ElementType source_type) {
    if (!is_floating(type)) return {argument.rtol.value_or(0), argument.atol.value_or(0)};
    const std::optional<double> stated_relative = argument.rtol ? argument.rtol : verify.rtol;
    const ElementType coarser =
        std::max(type, source_type, [](auto a, auto b) { return rounding_step(a) < rounding_step(b); });
    const double relative = stated_relative.value_or(default_relative(coarser));
    if (const auto absolute = argument.atol ? argument.atol : verify.atol) return {relative, *absolute};
    // A sum that cancels to near zero keeps the rounding error of its terms.
    const double typical = typical_magnitude(sorted_magnitudes(type, expected));
    Tolerance tolerance{relative, relative * typical / 4};
    if (stated_relative || initial.empty()) return tolerance;

    const double update = typical_magnitude(sorted_magnitudes(type, expected, initial));
    // A smaller one may be nothing but rounding, as after a transform and its inverse.
    if (update >= 8 * rounding_step(coarser) * typical) {
        tolerance.update = update;
        tolerance.grain = rounding_step(coarser) / relative;
    }
    return tolerance;
}

std::string describe(const Tolerance& tolerance) {
    if (tolerance.is_exact()) return "exact";
    std::string text = fmt::format("rtol {:.3g}, atol {:.2g}", tolerance.relative, tolerance.absolute);
    if (tolerance.update == 0) return text;
    const double typical = 4 * tolerance.absolute / tolerance.relative;
    const double bound = tolerance.bound(typical, typical);
    if (bound < tolerance.bound(typical, HUGE_VAL))
        text += fmt::format(", narrowed to about {:.2g} for its small update", bound);
    return text;
}

double rounding_step(ElementType type) {
    switch (type) {
        case ElementType::float64:
            return 0x1p-52;
        case ElementType::float32:
            return 0x1p-23;
        case ElementType::float16:
            return 0x1p-10;
        case ElementType::bfloat16:
            return 0x1p-7;
        case ElementType::float8_e4m3:
            return 0x1p-3;
        case ElementType::float8_e5m2:
            return 0x1p-2;
        default:
            return 0;
    }
}

}  // namespace tutti::detail
