#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/command.h"
#include "cli/job_check.h"
#include "cli/offline.h"
#include "job/assignments.h"
#include "program/prepare.h"

namespace tutti::detail {
namespace {

struct CheckOptions {
    std::string job;
    std::vector<std::string> assignments;
    std::string architecture;
    std::string backend;
    bool no_verify = false;
};

int run_check(const CheckOptions& given) {
    const NamedValues assignments = parse_assignments(given.assignments);
    const Job job = prepare_job(given.job, assignments, given.no_verify);
    const std::vector<NamedValues> choices = assigned_combinations(job, assignments);
    const std::vector<Backend> backends = chosen_backends(job, given.backend);
    const auto takes_arch = [&](Backend backend) { return has_architecture(backend, given.architecture); };
    if (!given.architecture.empty() && std::ranges::none_of(backends, takes_arch)) {
        const auto owns_arch = [&](const BackendTraits& traits) { return takes_arch(traits.backend); };
        warn(fmt::format("--arch is only for {}, which is not being checked", backend_titles(owns_arch)));
    }
    // Each backend would repeat what is said of the job as a whole.
    std::set<std::string> said;
    const WarningScope once([&](std::string_view message) {
        if (said.emplace(message).second) warn(message);
    });
    std::set<CheckResult::Verdict> verdicts;
    for (const Backend backend : backends) {
        for (const NamedValues& chosen : choices) {
            const CheckResult result = check_job(job, backend, given.architecture, chosen);
            verdicts.insert(result.verdict);
            if (result.verdict == CheckResult::Verdict::fails) {
                fmt::print(stderr, "tutti: error: {}\n", result.message);
            } else {
                fmt::print("{}\n", result.message);
            }
            if (!result.resources.empty()) fmt::print("  {}\n", result.resources);
        }
    }
    if (verdicts.contains(CheckResult::Verdict::fails)) return exit_failed;
    if (verdicts.contains(CheckResult::Verdict::compiles)) return exit_done;
    throw std::runtime_error("the job is valid, but none of its sources could be compiled here");
}

Command::Action declare_check(Options& options) {
    const auto given = std::make_shared<CheckOptions>();
    options.require("job", &given->job, "The job file");
    options.add("--set", &given->assignments,
                "NAME=VALUE or NAME=A,B for a parameter or constant; other parameters are the baseline's");
    options.add("--arch", &given->architecture,
                fmt::format("The {} architecture to compile for; by default {}", titles_with_architectures(),
                            default_architectures()));
    options.add("--no-verify", &given->no_verify, "Check the job as `tune --no-verify` would run it");
    options.add("--backend", &given->backend, "Only this backend's source: " + backend_choices());
    return [given] { return run_check(*given); };
}

const Command check_command{"check", "Validate a job and compile its baseline, with no GPU",
                            "  tutti check blur.toml\n"
                            "  tutti check blur.toml --backend cuda --arch sm_80 --set tile_x=4",
                            declare_check};

}  // namespace
}  // namespace tutti::detail
