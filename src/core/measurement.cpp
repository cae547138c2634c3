#include "core/measurement.h"

#include <algorithm>
#include <array>

namespace tutti::detail {
namespace {

constexpr std::array<std::string_view, status_count> status_names{
    "ok",    "compile_error", "compile_timeout", "launch_error",
    "crash", "timeout",       "wrong_result",    "out_of_bounds"};

double count_if_known(std::int32_t count) { return count < 0 ? not_measured : count; }

}  // namespace

std::string_view name_of(Status status) { return status_names.at(static_cast<std::size_t>(status)); }

std::optional<Status> parse_status(std::string_view name) {
    const auto* found = std::ranges::find(status_names, name);
    if (found == status_names.end()) return std::nullopt;
    return static_cast<Status>(found - status_names.begin());
}

const std::vector<std::string>& measured_quantities() {
    static const std::vector<std::string> names{"time_ms", "spread_ms", "energy_j",    "power_w",
                                                "error",   "registers", "spill_bytes", "shared_bytes"};
    return names;
}

std::optional<double> measured_quantity(const Measurement& measurement, std::string_view name) {
    if (name == "time_ms") return measurement.time_ms;
    if (name == "spread_ms") return measurement.spread_ms;
    if (name == "energy_j") return measurement.energy_j;
    if (name == "power_w") return measurement.power_w;
    if (name == "error") return measurement.error;
    if (name == "registers") return count_if_known(measurement.resources.registers);
    if (name == "spill_bytes") return count_if_known(measurement.resources.spill_bytes);
    if (name == "shared_bytes") return count_if_known(measurement.resources.shared_bytes);
    if (const Value* extra = find_value(measurement.extras, name))
        return to_number(*extra).value_or(not_measured);
    return std::nullopt;
}

}  // namespace tutti::detail
