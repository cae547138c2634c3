#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/analysis/ranking.h"

// How near a configuration comes to the limits of its device.

namespace tutti::detail {

/// NaN unless the values have a number of that name.
double number_in(const NamedValues& values, std::string_view name);

/// What tutti's own kernels reached on a device of the campaign.
struct Peaks {
    explicit Peaks(const CampaignRecord& campaign);

    double gb_per_s;
    double fp32_gflops;
    double fp64_gflops;
};

/// How busy one part of the device is.
struct Usage {
    std::string key;   ///< Such as "fp32".
    std::string name;  ///< As in a sentence.
    double share = 0;  ///< Of its peak.
};

/// One configuration's demands. Without counters they are estimates, from the job's arrays and metrics.
struct Load {
    Load(const CampaignRecord& campaign, const Entry& entry, const NamedValues& extras);

    /// The part that limits its speed. "latency" if none does; nothing if that cannot be told.
    std::optional<Usage> bound() const;
    /// Operations for each byte.
    double intensity() const { return gflops / gb_per_s; }

    bool is_counted = false;
    double gb_per_s = not_measured;
    double gflops = not_measured;
    /// The arithmetic peak that applies to it.
    std::string roof_name;
    double roof_gflops = not_measured;
    std::vector<Usage> usages;  ///< Always in the same order.
};

}  // namespace tutti::detail
