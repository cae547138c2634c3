#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace tutti::detail {

inline constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();

/// Results store a status by its name, so a new one needs no new format.
enum class Status : std::uint8_t {
    ok,
    compile_error,
    compile_timeout,
    launch_error,
    crash,
    timeout,
    wrong_result,
    out_of_bounds
};
inline constexpr std::size_t status_count = 8;

std::string_view name_of(Status status);
std::optional<Status> parse_status(std::string_view name);

/// Where one configuration's wall time went.
struct Phases {
    float compile_ms = 0;  ///< 0 if the program was shared or cached.
    float setup_ms = 0;    ///< Loading, uploading and restarting the device process.
    float verify_ms = 0;
    float benchmark_ms = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(compile_ms, setup_ms, verify_ms, benchmark_ms);
    }
};

/// The largest use by any kernel of the program; -1 where the backend does not tell.
struct Resources {
    std::int32_t registers = -1;
    std::int32_t spill_bytes = -1;  ///< Local memory per thread.
    std::int32_t shared_bytes = -1;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(registers, spill_bytes, shared_bytes);
    }
};

/// The card's state just after timing; -1 without NVML.
struct Telemetry {
    std::int32_t clock_mhz = -1;
    std::int32_t memory_clock_mhz = -1;
    std::int32_t temperature_c = -1;
    bool throttled = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(clock_mhz, memory_clock_mhz, temperature_c, throttled);
    }
};

enum class ProgramOrigin : std::uint8_t { compiled, shared, cached };

/// What happened to one configuration on one device.
struct Measurement {
    Status status = Status::ok;
    std::string message;            ///< Never empty unless the status is ok.
    double time_ms = not_measured;  ///< The median sample.
    double spread_ms = not_measured;
    std::vector<float> samples_ms;
    bool cut_short = false;  ///< Sampling stopped because it was clearly slower than the best.
    ProgramOrigin program = ProgramOrigin::compiled;
    Phases phases;
    Resources resources;
    Telemetry telemetry;
    double energy_j = not_measured;  ///< Per launch.
    double power_w = not_measured;
    double error = not_measured;  ///< |output - expected| / |expected| in the 2-norm.
    /// Whatever else is known, such as a hardware counter. Exports, expressions and the report show each
    /// name.
    NamedValues extras;
    bool estimate = false;  ///< Its figures are predicted, as from part of the grid, so it never wins.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(status, message, time_ms, spread_ms, samples_ms, cut_short, program, phases, resources,
                telemetry, energy_j, power_w, error, extras, estimate);
    }
};

/// What metrics and objectives can name in every measurement: time_ms, energy_j, registers, ...
const std::vector<std::string>& measured_quantities();
/// One of those, or one of its extras; nothing for another name. NaN if it was not measured, or is text.
std::optional<double> measured_quantity(const Measurement& measurement, std::string_view name);

struct Objective {
    std::string name = "time_ms";  ///< A measured quantity or a metric.
    bool maximize = false;

    bool operator==(const Objective&) const = default;
    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, maximize);
    }
};

}  // namespace tutti::detail
