#include "report/text/job_status.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/analysis/campaigns.h"
#include "report/analysis/ranking.h"
#include "report/analysis/time_use.h"

namespace tutti::detail {
namespace {

std::string state_of(const Results& results, bool is_being_written) {
    if (is_being_written) return "running";
    // In the order of RunRecord::State: a run that nothing writes any more never recorded its end.
    constexpr std::array<const char*, 4> names{"killed", "done", "stopped", "failed"};
    return results.runs.empty() ? "done" : names.at(static_cast<std::size_t>(results.runs.back().state));
}

/// Models work side by side, and each works through its problems, so the slowest model decides.
void estimate_pace(const Results& results, JobStatus& status) {
    const RunRecord& run = results.runs.back();
    const double span_s = status.elapsed_s - run.started_s;
    double all_recent = 0;
    for (const Campaigns& model : by_model(all_campaigns(results))) {
        double recent = 0;
        double total = 0;
        double remaining = 0;
        for (const Campaign* campaign : model) {
            recent += std::ranges::count_if(campaign->trials,
                                            [&](const Trial& one) { return one.finished_s > run.started_s; });
            total += campaign->trials.size();
            if (!is_current(*campaign, campaign->leaders))
                remaining += planned_of(*campaign) - campaign->trials.size();
        }
        all_recent += recent;
        // Until the last run has a result, the earlier ones set the pace.
        double seconds_each = total > 0 ? status.elapsed_s / total : HUGE_VAL;
        if (recent > 0) seconds_each = span_s / recent;
        status.time_left_s = std::fmax(status.time_left_s, remaining == 0 ? 0 : remaining * seconds_each);
    }
    if (status.elapsed_s > 0) status.rate = static_cast<double>(status.evaluated) / status.elapsed_s;
    if (span_s > 0) status.last_run_rate = all_recent / span_s;
    if (run.time_limit_s >= 0)
        status.time_left_s =
            std::fmin(status.time_left_s, std::max(0.0, run.time_limit_s - status.elapsed_s));
}

std::string state_text(const JobStatus& status) {
    if (!status.queued_text.empty()) return status.state + "; " + status.queued_text;
    if (status.state == "killed" || status.state == "stopped")
        return status.state + "; the same `tune` command resumes it";
    return status.state;
}

std::string progress_text(std::uint64_t evaluated, std::uint64_t planned) {
    if (planned >= INT64_MAX) return count_text(evaluated) + " tried";
    const double done =
        planned == 0 ? not_measured : static_cast<double>(evaluated) / static_cast<double>(planned);
    return fmt::format("{} of {} ({})", count_text(evaluated), count_text(planned), percent_text(done));
}

}  // namespace

std::uint64_t planned_of(const Campaign& campaign) {
    return std::max<std::uint64_t>(campaign.info.planned, campaign.trials.size());
}

std::uint64_t failed_in(const Campaign& campaign) {
    return std::ranges::count_if(campaign.trials,
                                 [](const Trial& one) { return one.measurement.status != Status::ok; });
}

std::vector<DeviceShare> device_shares(const Results& results) {
    std::vector<DeviceShare> shares;
    shares.reserve(results.devices.size());
    for (const DeviceRecord& device : results.devices) shares.push_back({&device});
    std::vector<double> drift_at_s(shares.size(), -HUGE_VAL);
    double total = 0;
    for (const Campaign& campaign : results.campaigns) {
        total += campaign.trials.size();
        for (const Trial& trial : campaign.trials) {
            DeviceShare& share = shares.at(trial.device);
            ++share.evaluated;
            share.busy_s += device_seconds(trial);
            share.last_result_s = std::fmax(share.last_result_s, trial.finished_s);
        }
        for (const DriftSample& sample : campaign.drift) {
            if (sample.at_s < drift_at_s.at(sample.device)) continue;
            drift_at_s[sample.device] = sample.at_s;
            shares[sample.device].drift = sample.ratio;
        }
    }
    for (DeviceShare& share : shares) share.share = share.evaluated / std::max(total, 1.0);
    return shares;
}

std::vector<Row> device_table(const Results& results) {
    std::vector<Row> devices{
        {"#", "device", "where", "evaluated", "share", "busy", "drift", "last result", "flag"}};
    for (const DeviceShare& one : device_shares(results)) {
        devices.push_back({std::to_string(one.device->id), model_text(one.device->info.model),
                           device_text(*one.device), count_text(one.evaluated), percent_text(one.share),
                           duration_text(one.busy_s), number_text(one.drift),
                           one.evaluated == 0 ? "-" : "at " + duration_text(one.last_result_s),
                           one.device->flag});
    }
    return devices;
}

JobStatus job_status(const Results& results, bool is_being_written, double now_unix) {
    JobStatus status{state_of(results, is_being_written), clock_end(results)};
    for (const Campaign& campaign : results.campaigns) {
        status.evaluated += campaign.trials.size();
        status.planned += std::min(planned_of(campaign), UINT64_MAX - status.planned);
    }
    if (!results.runs.empty()) {
        const RunRecord& run = results.runs.back();
        if (is_being_written && run.state == RunRecord::State::running) {
            status.elapsed_s = std::max(status.elapsed_s, run.started_s + now_unix - run.started_unix);
        }
        estimate_pace(results, status);
    }
    if (status.state == "done") status.time_left_s = 0;
    return status;
}

std::string status_text(const Results& results, const JobStatus& status) {
    if (status.state == "queued")
        return aligned({{"State", state_text(status)}, {"Progress", "no results yet"}}, "");
    std::vector<Row> head{{"State", state_text(status)},
                          {"Progress", progress_text(status.evaluated, status.planned)}};
    if (!results.runs.empty()) {
        head.push_back(
            {"Elapsed", fmt::format("{} in {}; {} configurations a second", duration_text(status.elapsed_s),
                                    counted(results.runs.size(), "run"), number_text(status.rate))});
        if (results.runs.size() > 1 && status.last_run_rate > 0)
            head.back().back() += ", and " + number_text(status.last_run_rate) + " in the last run";
    }
    if (status.state != "done") {
        head.push_back({"Time left", std::isfinite(status.time_left_s)
                                         ? "about " + duration_text(status.time_left_s)
                                         : "not known yet"});
    }
    std::vector<Row> campaigns{{"#", "campaign", "progress", "failed", "best ms", "basis"}};
    for (const Campaign& campaign : results.campaigns) {
        const Ranking ranking = rank(campaign);
        campaigns.push_back({std::to_string(campaign.info.id), title_of(campaign.info),
                             progress_text(campaign.trials.size(), planned_of(campaign)),
                             count_text(failed_in(campaign)), number_text(ranking.best_time_ms()),
                             std::string(name_of(ranking.basis))});
    }
    return aligned(head, "") + "\n" + aligned(campaigns, "") + "\n" + aligned(device_table(results), "");
}

}  // namespace tutti::detail
