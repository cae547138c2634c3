#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "core/measurement.h"

namespace tutti::detail {

/// "GPU-01234567-89ab-...", as NVIDIA's tools write it.
std::string gpu_uuid_text(const std::array<char, 16>& bytes);

/// Reads one card's sensors, and changes nothing. Without NVML, or for another device, nothing is known.
class Nvml {
public:
    explicit Nvml(const std::string& uuid);
    ~Nvml();

    struct Reading {
        Telemetry telemetry;
        /// Slowed by heat or by the board. The power cap does not count: a heavy kernel always meets it.
        bool worth_retrying = false;
    };
    /// May repeat a reading up to 0.1 s old: asking takes longer than timing a short kernel.
    Reading read();
    std::optional<double> energy_joules() const;
    std::optional<std::string> driver_version() const;
    /// Whether its compute mode admits only one process.
    bool is_exclusive() const;

private:
    struct Session;
    std::unique_ptr<Session> session_;
    Reading latest_;
    double stale_at_ = 0;
};

}  // namespace tutti::detail
