#include "worker/single_run.h"

#include <fmt/core.h>

#include "backends/support_program.h"
#include "evaluation/strength.h"
#include "job/problem.h"
#include "program/baseline.h"
#include "worker/compiling/compile_pool.h"
#include "worker/device/device_probe.h"
#include "worker/device/fault_handler.h"
#include "worker/device/profiler.h"
#include "worker/helper_programs.h"
#include "worker/matching/source_match.h"

namespace tutti::detail {
namespace {

DeviceInfo first_usable_device(const Job& job, const Hello& hello) {
    std::string reasons;
    for (const std::string& note : hello.notes) reasons += "\n  " + note;
    for (const DeviceInfo& device : hello.devices) {
        const std::optional<std::string> reason = unsupported_reason(job, device.model);
        if (!reason) return device;
        reasons += fmt::format("\n  {}: {}", device.model.name, *reason);
    }
    throw std::runtime_error("no device can run this job:" + reasons);
}

NamedValues default_baseline(const Job& job, const Space& space) {
    if (space.size() == 0)
        fail_at({job.path}, "no configuration passes the restrictions and the device's limits");
    return job.baseline.empty() ? values_at(job.parameters, space.point(0)) : job.baseline;
}

class LocalCompiler {
public:
    LocalCompiler(const Job& job, const NamedValues& constants, const DeviceInfo& device,
                  std::stop_token stop)
        : job_(job),
          constants_(constants),
          device_(device),
          stop_(std::move(stop)),
          maker_(job, stop_),
          pool_(1, job.measure.compile_timeout, cache_) {}

    Binary compile(Role role, const NamedValues& configuration) {
        return compile(maker_.make(role, constants_, configuration, device_.model,
                                   toolchain_for(job_, role, device_.model.backend, device_.toolchain)));
    }

    Binary compile(Program program) {
        if (stop_.stop_requested()) throw Interrupted();
        return pool_.find_or_compile(std::move(program), stop_);
    }

private:
    const Job& job_;
    const NamedValues& constants_;
    const DeviceInfo& device_;
    std::stop_token stop_;
    ProgramMaker maker_;
    BinaryCache cache_;
    CompilePool pool_;
};

}  // namespace

NamedValues choose_configuration(const Job& job, const Space& space, NamedValues configuration,
                                 const NamedValues& chosen) {
    for (const auto& [name, value] : chosen) set_value(configuration, name, value);
    const std::optional<Point> point = find_point(job.parameters, configuration);
    if (!point || !space.find(*point))
        warn(fmt::format("{} is outside the job's space", to_text(configuration)));
    return point ? values_at(job.parameters, *point) : configuration;
}

SingleRun run_single(const Job& job, const NamedValues& constants, const NamedValues& chosen,
                     const DeviceFilter& filter, bool return_outputs, const std::stop_token& stop) {
    DeviceProbe probe;
    const Hello hello = probe.survey(&job, filter, stop);
    if (stop.stop_requested()) throw Interrupted();
    for (const std::string& warning : hello.warnings) warn(warning);
    SingleRun run{first_usable_device(job, hello)};
    const Space space = space_of(job, constants, run.device.model, LaunchLimits::apply);
    const NamedValues baseline = default_baseline(job, space);
    run.configuration = choose_configuration(job, space, baseline, chosen);

    SourceMatch match(job, stop);
    MatchRequest wanted{MatchRequest::Occasion::run,
                        run.device.model,
                        run.device.toolchain,
                        constants,
                        space,
                        run.configuration};
    match.require(wanted);
    if (job.verify.against == Verification::Against::baseline) {
        wanted.configuration = baseline;
        match.require(wanted);
    }

    const SealedJob sealed_job(job);
    DeviceProcess process(job, sealed_job, run.device, stop);
    LocalCompiler compiler(job, constants, run.device, stop);
    const Binary binary = compiler.compile(Role::kernel, run.configuration);
    if (binary.status != Status::ok) {
        run.measurement = {binary.status, binary.message};
        return run;
    }
    Request request{.constants = constants,
                    .configurations = {{run.configuration, binary}},
                    .return_outputs = return_outputs};
    request.wants_notes = true;
    if (is_under_tool(run.device.model.backend)) request.mode = Request::Mode::verify;
    if (computes_expected(job)) {
        const NamedValues seen =
            verifies_against_baseline(job, run.device.model.backend) ? baseline : NamedValues();
        request.expected_from = {baseline,
                                 require_compiled(compiler.compile(role_computing_expected(job), seen), job,
                                                  job.verify.reference ? "the reference" : "the baseline")};
    }
    if (job.verify.reference_follows_trial)
        request.configurations.front().reference = compiler.compile(Role::reference, run.configuration);
    if (job.verify.verifier)
        request.verifier = require_compiled(compiler.compile(Role::verifier, {}), job, "the verifier");
    if (needs_support_program(job, run.device))
        request.support =
            require_compiled(compiler.compile(support_program(run.device)), job, "tutti's own kernel");

    Outcome outcome = FaultHandler(job, run.device, process).evaluate(0, request, std::nullopt);
    for (const std::string& weakness : weak_sentences(outcome.notes)) warn(weakness);
    run.notes = Profiler(job, run.device, process, stop).add_profiles(request, {}, outcome.measurements);
    run.measurement = std::move(outcome.measurements.front());
    run.outputs = std::move(outcome.outputs);
    return run;
}

}  // namespace tutti::detail
