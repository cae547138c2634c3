#pragma once

#include <future>
#include <optional>
#include <vector>

#include "worker/device/device_process.h"

namespace tutti::detail {

/// Adds profiles to one device's measurements. It makes requests of its own after the timing is over, so
/// whatever goes wrong in them costs no configuration its result.
class Profiler {
public:
    Profiler(const Job& job, const DeviceInfo& device, DeviceLink& link, std::stop_token stop);

    /// Begins to compile what measures the peaks, unless these are known. For before a final.
    void prepare_peaks();
    /// `measurements` are the answer to `timed`. Returns notes for the campaign.
    NamedValues add_profiles(const Request& timed, const NamedValues& baseline,
                             std::vector<Measurement>& measurements);

private:
    bool is_wanted(Request::Mode mode) const;
    /// What the profiles of one request may still take.
    double seconds_allowed() const;
    NamedValues peaks(const Request& timed);

    const Job& job_;
    const DeviceInfo& device_;
    DeviceLink& link_;
    std::stop_token stop_;
    double started_ = steady_seconds();
    double seconds_spent_ = 0;
    std::string failure_;  ///< Once a profile has ended the device's process, no other is tried.
    std::optional<NamedValues> peaks_;
    std::future<Binary> peak_binary_;
};

}  // namespace tutti::detail
