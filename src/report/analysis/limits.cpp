#include "report/analysis/limits.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "core/profile.h"

namespace tutti::detail {
namespace {

/// The counters give the time that each was busy, as the extra KEY_busy_ms.
constexpr std::array<std::pair<const char*, const char*>, 8> counted_units{{{"l2", "L2 bandwidth"},
                                                                            {"l1", "shared memory and L1"},
                                                                            {"fp32", "FP32 arithmetic"},
                                                                            {"fp64", "FP64 arithmetic"},
                                                                            {"tensor", "tensor cores"},
                                                                            {"special", "special functions"},
                                                                            {"integer", "integer arithmetic"},
                                                                            {"issue", "instruction issue"}}};

/// The value of the job's metric whose letters spell one of the names, so that "GFLOP/s" is "gflops".
double metric_called(const CampaignRecord& campaign, const Trial& trial,
                     std::initializer_list<const char*> names) {
    for (const std::string& metric : campaign.metrics) {
        std::string letters;
        for (const unsigned char byte : metric) {
            if (std::isalnum(byte) != 0) letters += static_cast<char>(std::tolower(byte));
        }
        if (std::ranges::count(names, letters) > 0) return quantity(campaign, trial, metric);
    }
    return not_measured;
}

double first_known(double value, double otherwise) { return std::isnan(value) ? otherwise : value; }

}  // namespace

double number_in(const NamedValues& values, std::string_view name) {
    const Value* value = find_value(values, name);
    return value == nullptr ? not_measured : to_number(*value).value_or(not_measured);
}

Peaks::Peaks(const CampaignRecord& campaign)
    : gb_per_s(number_in(campaign.notes, bandwidth_note)),
      fp32_gflops(number_in(campaign.notes, fp32_peak_note)),
      fp64_gflops(number_in(campaign.notes, fp64_peak_note)) {}

Load::Load(const CampaignRecord& campaign, const Entry& entry, const NamedValues& extras)
    : is_counted(find_value(extras, "issue_busy_ms") != nullptr) {
    const auto billions_per_s = [&](const char* extra) {
        return number_in(extras, extra) / entry.time_ms / 1e6;
    };
    const Trial& trial = *entry.trial;
    const Peaks peaks(campaign);
    gb_per_s = is_counted ? billions_per_s("dram_read_bytes") + billions_per_s("dram_write_bytes")
                          : first_known(metric_called(campaign, trial, {"gbs", "gbps", "gbpers"}),
                                        billions_per_s(array_bytes_extra));
    gflops = first_known(metric_called(campaign, trial, {"gflops", "gfloppers"}),
                         1e3 * metric_called(campaign, trial, {"tflops", "tfloppers"}));
    const bool in_doubles = is_counted ? number_in(extras, "fp64_busy_ms") > number_in(extras, "fp32_busy_ms")
                                       : number_in(campaign.notes, doubles_note) > 0;
    roof_name = in_doubles ? "FP64" : "FP32";
    roof_gflops = in_doubles ? peaks.fp64_gflops : peaks.fp32_gflops;

    const auto add = [&](const std::string& key, const std::string& name, double share) {
        // The clock may have been another while the counters ran.
        if (std::isfinite(share)) usages.push_back({key, name, is_counted ? std::min(share, 1.0) : share});
    };
    add("memory", "memory bandwidth", gb_per_s / peaks.gb_per_s);
    if (!is_counted) {
        add(in_doubles ? "fp64" : "fp32", roof_name + " arithmetic", gflops / roof_gflops);
        return;
    }
    for (const auto& [key, name] : counted_units)
        add(key, name, number_in(extras, std::string(key) + "_busy_ms") / entry.time_ms);

    const double tensor_ms = number_in(extras, "tensor_busy_ms");
    if (tensor_ms > number_in(extras, in_doubles ? "fp64_busy_ms" : "fp32_busy_ms")) {
        // Their peak depends on the types, so it is what this work would reach if they never paused.
        roof_name = "tensor";
        roof_gflops = gflops * entry.time_ms / tensor_ms;
    } else {
        gflops = first_known(gflops, 2 * billions_per_s(in_doubles ? "fp64_operations" : "fp32_operations"));
    }
}

std::optional<Usage> Load::bound() const {
    Usage busiest;
    Usage issue;
    for (const Usage& usage : usages) {
        Usage& rival = usage.key == "issue" ? issue : busiest;
        if (usage.share > rival.share) rival = usage;
    }
    constexpr double limiting_share = 0.6;
    if (!is_counted) {
        // An estimate far above the peak counts work that never reaches that part.
        constexpr double highest_share = 1.1;
        return busiest.share >= limiting_share && busiest.share <= highest_share ? std::optional(busiest)
                                                                                 : std::nullopt;
    }
    // Every instruction is issued, so that is the cause only if no one unit accounts for most of it.
    if (busiest.share >= std::max(limiting_share, 0.75 * issue.share)) return busiest;
    if (issue.share >= limiting_share) return issue;
    // Without the peak, the memory may be the limit.
    if (usages.empty() || usages.front().key != "memory") return std::nullopt;
    return Usage{"latency", "latency", std::max(busiest.share, issue.share)};
}

}  // namespace tutti::detail
