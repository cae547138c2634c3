#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "cli/command.h"
#include "cli/device_options.h"
#include "core/files.h"
#include "job/assignments.h"
#include "job/problem.h"
#include "program/prepare.h"
#include "report/text.h"
#include "worker/compiler_choice.h"
#include "worker/single_run.h"

namespace tutti::detail {
namespace {

struct RunFlags {
    std::string job;
    std::vector<std::string> assignments;
    std::string save_folder;
    Devices devices;
    bool no_verify = false;
    bool profile = false;
};

void save_run_outputs(const SingleRun& run, const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    for (const SavedOutput& output : run.outputs)
        write_file(folder / (output.name + ".npy"), format_npy(output.array));
}

void print_single_run(const Job& job, const SingleRun& run, const NamedValues& constants) {
    const Measurement& result = run.measurement;
    NamedValues shown;
    for (const auto& constant : constants) {
        if (std::ranges::count(job.listed_constants, constant.first) > 0) shown.push_back(constant);
    }
    shown.insert(shown.end(), run.configuration.begin(), run.configuration.end());
    fmt::print("{} on {}{}{}\n", name_of(result.status), run.device.model.name, shown.empty() ? "" : ": ",
               to_text(shown));
    if (result.status != Status::ok) return fmt::print("{}\n", result.message);
    if (result.samples_ms.empty()) return fmt::print("not timed, since a tool is watching\n");
    fmt::print("time_ms = {:.6g}, the median of {} samples\n", result.time_ms, result.samples_ms.size());
    for (const auto& [name, value] : job.application || !run.notes.empty() ? result.extras : NamedValues())
        fmt::print("{} = {}\n", name, to_text(value));
    for (const auto& [name, value] : run.notes) {
        if (name.starts_with("peak ")) fmt::print("{} = {}\n", name, number_text(std::get<double>(value)));
        if (name == counters_note && !to_text(value).empty()) warn(to_text(value));
    }
    for (const char* name : {"energy_j", "power_w", "error"}) {
        const double value = measured_quantity(result, name).value_or(not_measured);
        if (!std::isnan(value)) fmt::print("{} = {:.6g}\n", name, value);
    }
}

int run_configuration(const RunFlags& options) {
    const DeviceFilter filter = filter_of(options.devices);
    const NamedValues assignments = parse_assignments(options.assignments);
    Job job = prepare_job(options.job, assignments, options.no_verify);
    if (options.profile) job.measure.profile = Profiling::all;
    const std::vector<NamedValues> choices = assigned_combinations(job, assignments);
    const std::vector<NamedValues> problems = problems_of(job);
    const bool saving = !options.save_folder.empty();
    if (saving && job.application)
        throw InputError("--save is for kernels; an application leaves no arrays to save");
    if (saving && problems.size() > 1) {
        throw InputError(fmt::format("--save needs one problem, and the job has {}: pick one with --set",
                                     problems.size()));
    }
    if (saving && choices.size() > 1)
        throw InputError("--save needs one configuration, and --set gives several");
    choose_compilers(job, filter.backend);
    int code = exit_done;
    for (const NamedValues& constants : problems) {
        for (const NamedValues& chosen : choices) {
            const SingleRun run = run_single(job, constants, chosen, filter, saving);
            print_single_run(job, run, constants);
            if (saving) save_run_outputs(run, options.save_folder);
            if (run.measurement.status != Status::ok) code = exit_failed;
        }
    }
    return code;
}

Command::Action declare_run(Options& options) {
    auto chosen = std::make_shared<RunFlags>();
    options.require("job", &chosen->job, "The job file");
    options.add("--set", &chosen->assignments,
                "NAME=VALUE or NAME=A,B for a parameter or constant; other parameters are the baseline's");
    options.add("--save", &chosen->save_folder,
                "Write each output to NAME.npy in this folder, right or wrong");
    options.add("--no-verify", &chosen->no_verify, "Check no output");
    options.add("--profile", &chosen->profile, "Also print its occupancy and hardware counters");
    options.add("--backend", &chosen->devices.backend, backend_choices());
    options.add("--platform", &chosen->devices.platform,
                fmt::format("Part of an {} platform's name", backend_titles(&BackendTraits::has_platforms)));
    options.add("--device", &chosen->devices.device, "Part of a device's name, or its number");
    return [chosen] { return run_configuration(*chosen); };
}

const Command run_configuration_command{
    "run", "Run and verify one configuration; exit 1 unless it is right",
    "  tutti run job.toml\n  tutti run job.toml --set block_size_x=64 --save outputs", declare_run};

}  // namespace
}  // namespace tutti::detail
