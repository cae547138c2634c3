#include "report/analysis/time_use.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/analysis/campaigns.h"
#include "report/text/evidence.h"

namespace tutti::detail {
namespace {

double seconds_of(float milliseconds) { return std::isfinite(milliseconds) ? milliseconds / 1e3 : 0; }

/// A killed run records no end, and a requeued one may get other devices, so both are read from its trials.
struct RunExtent {
    double ended_s = 0;
    std::set<std::uint32_t> devices;
};

void add_trial(const Results& results, const Trial& trial, TimeUse& use, std::vector<RunExtent>& extents) {
    const Phases& phases = trial.measurement.phases;
    use.compile_s += seconds_of(phases.compile_ms);
    use.setup_s += seconds_of(phases.setup_ms);
    use.verify_s += seconds_of(phases.verify_ms);
    use.benchmark_s += seconds_of(phases.benchmark_ms);
    use.on_gpus = use.on_gpus || results.devices.at(trial.device).info.is_gpu;
    if (extents.empty()) return;
    std::size_t run = extents.size() - 1;
    while (run > 0 && results.runs[run].started_s >= trial.finished_s) --run;
    extents[run].ended_s = std::max(extents[run].ended_s, trial.finished_s);
    extents[run].devices.insert(trial.device);
}

double busy_share(double work_s, double available_s) {
    return available_s > 0 ? std::min(1.0, work_s / available_s) : 0;
}

std::string busy_text(double work_s, double available_s, const char* who) {
    return available_s > 0
               ? fmt::format("; {} busy {:.0f}% of the time", who, 100 * busy_share(work_s, available_s))
               : "";
}

std::string verification_text(const Results& results) {
    std::vector<std::string> weak;
    for (const Campaign& campaign : results.campaigns) {
        if (is_unverified(campaign.info)) return results.job.verification;
        for (const auto& note : notes_on(campaign.info, "weak")) add_once(weak, note.first);
    }
    if (weak.empty()) return results.job.verification;
    return fmt::format("WEAK: {}, which proves little for {}", results.job.verification, joined(weak));
}

}  // namespace

double device_seconds(const Trial& trial) {
    const Phases& phases = trial.measurement.phases;
    return seconds_of(phases.setup_ms) + seconds_of(phases.verify_ms) + seconds_of(phases.benchmark_ms);
}

double clock_end(const Results& results) {
    double end = 0;
    for (const RunRecord& run : results.runs) end = std::max({end, run.started_s, run.ended_s});
    for (const Campaign& campaign : results.campaigns) {
        for (const auto* trials :
             {&campaign.trials, &campaign.leaders.entries, &campaign.portability.entries}) {
            for (const Trial& trial : *trials) end = std::max(end, trial.finished_s);
        }
    }
    return end;
}

TimeUse time_use(const Results& results) {
    TimeUse use;
    std::vector<RunExtent> extents(results.runs.size());
    bool live = false;
    for (const Campaign& campaign : results.campaigns) {
        live = live || !is_recorded(campaign.info);
        for (const auto* trials :
             {&campaign.trials, &campaign.leaders.entries, &campaign.portability.entries}) {
            for (const Trial& trial : *trials) add_trial(results, trial, use, extents);
        }
        for (const Trial& trial : campaign.trials) {
            ++use.programs.at(static_cast<std::size_t>(trial.measurement.program));
            use.cut_short += trial.measurement.cut_short ? 1 : 0;
        }
    }
    for (std::size_t k = 0; live && k < extents.size(); ++k) {
        const RunRecord& run = results.runs[k];
        const double wall_s = std::max({run.started_s, run.ended_s, extents[k].ended_s}) - run.started_s;
        use.wall_s += wall_s;
        use.slot_s += wall_s * run.compile_slots;
        use.device_s += wall_s * static_cast<double>(extents[k].devices.size());
    }
    return use;
}

std::string advice(const TimeUse& use) {
    constexpr double busy = 0.6;
    const double compilers = busy_share(use.compile_s, use.slot_s);
    const double devices = busy_share(use.device_work_s(), use.device_s);
    if (!use.on_gpus) {
        // Kernels and compilers share the same cores.
        if (devices >= busy) return "running the kernels was the limit: ranks on more nodes would help";
        if (compilers >= busy) return "compiling was the limit: more cores would help";
        return "most of the time went to starting up or waiting, so more cores would help little";
    }
    if (compilers >= busy && devices >= busy) {
        return "compilers and devices were both busy: more GPUs would help, with more cores to feed them";
    }
    if (compilers >= busy) return "compiling was the limit: more cores or compile-only ranks would help";
    if (devices >= busy) return "the devices were the limit: more GPUs would help";
    return "most of the time went to starting up or waiting, so more cores or GPUs would help little";
}

std::vector<Row> job_facts(const Results& results) {
    const TimeUse use = time_use(results);
    std::vector<Row> rows;
    if (!results.job.verification.empty()) rows.push_back({"Verification", verification_text(results)});
    if (use.wall_s > 0) {
        rows.push_back(
            {"Programs", fmt::format("{} compiled, {} shared, {} cached", count_text(use.programs[0]),
                                     count_text(use.programs[1]), count_text(use.programs[2]))});
        rows.push_back(
            {"Timing", fmt::format("{} cache; {} cut short", results.job.cold_cache ? "cold" : "warm",
                                   counted(use.cut_short, "clear loser"))});
        rows.push_back({"Wall time", fmt::format("{} in {}", duration_text(use.wall_s),
                                                 counted(results.runs.size(), "run"))});
    }
    if (use.compile_s + use.device_work_s() > 0) {
        rows.push_back({"Compiling", duration_text(use.compile_s) +
                                         busy_text(use.compile_s, use.slot_s, "compile slots")});
        rows.push_back({"On devices", fmt::format("{} timing, {} verifying, {} setting up{}",
                                                  duration_text(use.benchmark_s), duration_text(use.verify_s),
                                                  duration_text(use.setup_s),
                                                  busy_text(use.device_work_s(), use.device_s, "devices"))});
    }
    // More hardware is no help to a job in which nothing ran.
    if (use.device_s > 0 && use.benchmark_s > 0) rows.push_back({"Advice", advice(use)});
    for (const DeviceRecord& device : results.devices) {
        if (device.flag.empty()) continue;
        rows.push_back({"Flagged", fmt::format("{}, {}: {}", model_text(device.info.model),
                                               device_text(device), device.flag)});
    }
    return rows;
}

std::string device_text(const DeviceRecord& device) {
    if (device.info.host.empty()) return fmt::format("device {}", device.id);
    return fmt::format("{} rank {} #{}", device.info.host, device.info.rank, device.info.ordinal);
}

}  // namespace tutti::detail
