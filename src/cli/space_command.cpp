#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <memory>

#include "cli/command.h"
#include "job/assignments.h"
#include "job/load.h"
#include "job/problem.h"
#include "program/prepare.h"
#include "report/export/csv.h"
#include "report/output.h"

namespace tutti::detail {
namespace {

struct SpaceOptions {
    std::string job;
    bool count = false;
    bool list = false;
    std::optional<std::uint64_t> sample;
    std::optional<std::uint64_t> seed;
    std::vector<std::string> assignments;
};

Job space_job(const SpaceOptions& given) {
    const NamedValues assignments = parse_assignments(given.assignments);
    Job job = load_search_space(given.job, assignments);
    if (job.restructure.any()) job = prepare_job(given.job, assignments);
    pin_parameters(job, assignments);
    return job;
}

/// Says what the answer assumes, where the restrictions depend on a device or on one of several problems.
void note_space_assumptions(const Job& job, const Scope& scope) {
    NamedValues device;
    NamedValues problem;
    for (const Expression& restriction : job.restrictions) {
        for (const std::string& name : names_in(restriction)) {
            const auto constant = std::ranges::find(job.constants, name, &Parameter::name);
            if (name.starts_with("device.")) set_value(device, name, scope.values.at(name));
            if (constant != job.constants.end() && constant->values.size() > 1) {
                set_value(problem, name, scope.values.at(name));
            }
        }
    }
    if (!device.empty()) fmt::print(stderr, "tutti: note: for a generic device, with {}\n", to_text(device));
    if (!problem.empty()) {
        fmt::print(stderr, "tutti: note: for the problem {}; --set picks another\n", to_text(problem));
    }
}

void print_space_rows(const Space& space, Index count,
                      const std::function<std::optional<Index>(Index)>& index_of_row) {
    constexpr std::size_t chunk = 1 << 16;
    Output output;
    std::vector<Value> fields;
    for (const Parameter& parameter : space.parameters()) fields.emplace_back(parameter.name);
    std::string text = csv_line(fields);
    for (Index row = 0; row < count; ++row) {
        const std::optional<Index> index = index_of_row(row);
        if (!index) break;
        const Point point = space.point(*index);
        for (std::size_t k = 0; k < point.size(); ++k) fields[k] = space.parameters()[k].values[point[k]];
        text += csv_line(fields);
        if (text.size() > chunk) output.write(std::exchange(text, {}));
    }
    output.write(text);
}

int run_space(const SpaceOptions& given) {
    if (int{given.count} + int{given.list} + int{given.sample.has_value()} != 1) {
        throw InputError("give one of --count, --list and --sample N");
    }
    if (given.seed && !given.sample) throw InputError("--seed needs --sample");
    const Job job = space_job(given);
    const auto& sources = job.kernel.sources;
    const DeviceModel device =
        sources.empty() ? generic_device() : generic_device(backend_of(sources[0].language));
    const NamedValues constants = problems_of(job).front();
    const Space space = space_of(job, constants, device, LaunchLimits::ignore);
    note_space_assumptions(job, scope_of(constants, device));
    if (space.size() == 0) {
        fail_at(job.restrictions.empty() ? Origin{job.path} : job.restrictions[0].origin,
                "the space is empty: no configuration passes the restrictions");
    }
    if (given.count) {
        Output().write(fmt::format("{}\n", space.count()));
    } else if (given.sample) {
        if (*given.sample > space.size())
            warn(fmt::format("the space has only {} configurations", space.size()));
        Shuffle shuffle(space, given.seed.value_or(job.search.seed));
        print_space_rows(space, *given.sample, [&](Index) { return shuffle.next(); });
    } else if (space.is_vast()) {
        throw InputError("the space has too many configurations to list; --sample N prints some");
    } else {
        print_space_rows(space, space.size(), std::identity{});
    }
    return exit_done;
}

Command::Action declare_space(Options& options) {
    const auto given = std::make_shared<SpaceOptions>();
    options.require("job", &given->job, "The job file");
    options.add("--count", &given->count, "Print the number of valid configurations");
    options.add("--list", &given->list, "Print them all, as CSV");
    options.add("--sample", &given->sample, "Print this many, drawn uniformly and without repeats, as CSV");
    options.add("--seed", &given->seed, "The seed of the sample; by default the job's");
    options.add("--set", &given->assignments,
                "NAME=VALUE or NAME=A,B for a constant or parameter; may be repeated");
    return [given] { return run_space(*given); };
}

const Command space_command{"space", "Count, list or sample a job's valid configurations",
                            "  tutti space blur.toml --count\n"
                            "  tutti space blur.toml --list --set width=4096 > space.csv\n"
                            "  tutti space blur.toml --sample 100 --seed 7",
                            declare_space};

}  // namespace
}  // namespace tutti::detail
