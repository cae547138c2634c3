#include "backends/nvml.h"

#include <fmt/core.h>

#include "backends/shared_library.h"
#include "core/process.h"

namespace tutti::detail {

// Declared here, since the Toolkit is often installed without nvml.h. Each call returns 0 on success.
struct Nvml::Session {
    using Card = void*;
    static constexpr int sm_clock = 1;
    static constexpr int memory_clock = 2;
    static constexpr int die_sensor = 0;
    static constexpr unsigned long long power_cap = 0x4;
    static constexpr unsigned long long slowdowns = 0x8 | 0x20 | 0x40 | 0x80;

    explicit Session(const std::string& uuid) {
        if (call("nvmlInit_v2")) {
            shutdown.reset(this, [](Session* session) { session->call("nvmlShutdown"); });
            if (call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &card)) return;
        }
        throw std::runtime_error("NVML does not know this device");
    }

    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const {
        auto* function = library.find<int(Arguments...)>(name);
        return function != nullptr && function(arguments...) == 0;
    }

    std::int32_t sensor(const char* name, int which) const {
        unsigned value = 0;
        return call(name, card, which, &value) ? static_cast<std::int32_t>(value) : -1;
    }

    SharedLibrary library{"libnvidia-ml.so.1"};
    std::shared_ptr<Session> shutdown;
    Card card = nullptr;
};

std::string gpu_uuid_text(const std::array<char, 16>& bytes) {
    std::string text = "GPU";
    for (std::size_t k = 0; k < bytes.size(); ++k) {
        const bool starts_group = k == 0 || (k >= 4 && k <= 10 && k % 2 == 0);
        text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(bytes[k]));
    }
    return text;
}

Nvml::Nvml(const std::string& uuid) {
    if (!uuid.starts_with("GPU-")) return;
    try {
        session_ = std::make_unique<Session>(uuid);
    } catch (const std::runtime_error&) {
        session_ = nullptr;
    }
}

Nvml::~Nvml() = default;

Nvml::Reading Nvml::read() {
    if (!session_ || steady_seconds() < stale_at_) return latest_;
    unsigned long long reasons = 0;
    if (!session_->call("nvmlDeviceGetCurrentClocksThrottleReasons", session_->card, &reasons)) reasons = 0;
    latest_ = {{session_->sensor("nvmlDeviceGetClockInfo", Session::sm_clock),
                session_->sensor("nvmlDeviceGetClockInfo", Session::memory_clock),
                session_->sensor("nvmlDeviceGetTemperature", Session::die_sensor),
                (reasons & (Session::power_cap | Session::slowdowns)) != 0},
               (reasons & Session::slowdowns) != 0};
    stale_at_ = steady_seconds() + 0.1;
    return latest_;
}

std::optional<double> Nvml::energy_joules() const {
    unsigned long long millijoules = 0;
    if (!session_ || !session_->call("nvmlDeviceGetTotalEnergyConsumption", session_->card, &millijoules))
        return std::nullopt;
    return static_cast<double>(millijoules) / 1e3;
}

bool Nvml::is_exclusive() const {
    constexpr int exclusive_process = 3;
    int mode = 0;
    return session_ && session_->call("nvmlDeviceGetComputeMode", session_->card, &mode) &&
           mode == exclusive_process;
}

std::optional<std::string> Nvml::driver_version() const {
    std::array<char, 80> text{};
    if (!session_ ||
        !session_->call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size())))
        return std::nullopt;
    return text.data();
}

}  // namespace tutti::detail
