#pragma once

#include <string>
#include <vector>

#include "report/analysis/ranking.h"

namespace tutti::detail::testing {

/// A valid trial of the parameter `x`, with nine samples that lie within `noise` of its time.
inline Trial timed(std::uint32_t x, double time_ms, double noise = 0.001) {
    Trial trial{.point = {x}, .measurement = {.time_ms = time_ms}};
    for (int k = -4; k <= 4; ++k) trial.measurement.samples_ms.push_back(time_ms * (1 + noise * k / 4));
    return trial;
}

inline Trial failed(std::uint32_t x, Status status = Status::wrong_result,
                    const std::string& message = "wrong") {
    return {.point = {x}, .measurement = {.status = status, .message = message}};
}

/// Adds a device and its campaign, whose parameter `x` runs from 0 to 99 and whose baseline is 0.
inline Campaign& add_campaign(Results& results, const std::string& device, std::vector<Trial> trials,
                              std::int64_t width = 1024) {
    const auto id = static_cast<std::uint32_t>(results.campaigns.size());
    CampaignRecord info{.id = id,
                        .model = {Backend("cuda"), device, "sm_90"},
                        .constants = {{"width", width}},
                        .listed_constants = {"width"},
                        .problem_size = {width},
                        .parameters = {{"x", {}}},
                        .baseline = {0}};
    for (std::int64_t x = 0; x < 100; ++x) info.parameters[0].values.emplace_back(x);
    results.apply(DeviceRecord{id, {.model = info.model, .host = "node", .is_gpu = true}});
    results.apply(info);
    for (Trial& trial : trials) {
        trial.campaign = trial.device = id;
        results.apply(trial);
    }
    return results.campaigns.back();
}

inline Campaign campaign_of(std::vector<Trial> trials) {
    Results results;
    return add_campaign(results, "GPU", std::move(trials));
}

inline Final final_of(const Campaign& campaign, std::vector<Trial> entries) {
    return {.trials_seen = campaign.trials.size(), .entries = std::move(entries)};
}

using Xs = std::vector<std::uint32_t>;

inline Xs xs_of(const std::vector<Entry>& entries) {
    Xs xs;
    for (const Entry& entry : entries) xs.push_back(entry.trial->point[0]);
    return xs;
}

inline bool has(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

}  // namespace tutti::detail::testing
