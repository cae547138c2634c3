#include "cli/job_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "backends/application_tools.h"
#include "backends/compiler.h"
#include "backends/inspection.h"
#include "cli/offline.h"
#include "coordinator/campaign/search.h"
#include "evaluation/contents.h"
#include "evaluation/strength.h"
#include "job/data_file.h"
#include "job/load.h"
#include "job/problem.h"
#include "worker/compiler_choice.h"
#include "worker/compiling/compile_pool.h"
#include "worker/matching/source_match.h"
#include "worker/single_run.h"

namespace tutti::detail {
namespace {

/// Without a stated baseline, the first configuration that works takes its place.
std::vector<NamedValues> check_baselines(const Job& job, const Space& space, const NamedValues& constants) {
    if (job.baseline.empty()) {
        constexpr Index most_tried = 8;
        std::vector<NamedValues> first(std::min(space.size(), most_tried));
        for (Index k = 0; k < first.size(); ++k) first[k] = values_at(job.parameters, space.point(k));
        return first;
    }
    if (job.is_baseline_pinned_out) return {job.baseline};
    const std::optional<Point> point = find_point(job.parameters, job.baseline);
    if (point && space.find(*point)) return {values_at(job.parameters, *point)};
    fail_at(job.baseline_origin,
            fmt::format("the baseline {} breaks a restriction or a launch limit{}{}", to_text(job.baseline),
                        constants.empty() ? "" : ", with ", to_text(constants)));
}

void check_launches(const Job& job, Language language, const Scope& scope) {
    check_data_files(job, scope);
    Module unloaded;
    plan_launches(job, job.kernel, language, scope, unloaded, std::vector<Buffer*>(job.arguments.size()));
}

/// Evaluates every fill and `expect`, so that a bad index shows.
void check_contents(const Job& job, const Scope& scope) {
    bool has_formula = job.compute.has_value();
    double bytes = 0;
    for (const Argument& argument : job.arguments) {
        if (!has_buffer(argument)) continue;
        bytes += static_cast<double>(form_of(job, argument, scope).bytes());
        for (const Contents* contents : {&argument.fill, &argument.expect}) {
            for (const Expression& formula : expressions_in(*contents))
                has_formula |= !names_in(formula).empty();
        }
    }
    constexpr double most_bytes = 0x1p30;
    if (!has_formula || bytes > most_bytes) return;
    const ArgumentBytes initial = initial_contents(job, scope);
    stated_outputs(job, scope, initial);
    formula_samples(job, scope, initial);
}

std::string resources_in_words(const Resources& used) {
    std::vector<std::string> parts;
    if (used.registers >= 0) parts.push_back(fmt::format("{} registers", used.registers));
    if (used.spill_bytes > 0) parts.push_back(fmt::format("{} bytes of stack", used.spill_bytes));
    if (used.shared_bytes > 0 || (used.shared_bytes == 0 && !parts.empty()))
        parts.push_back(fmt::format("{} bytes of static shared memory", used.shared_bytes));
    return parts.empty() ? "" : "uses " + in_words(parts, "and");
}

class JobCheck {
public:
    JobCheck(const Job& job, const NamedValues& chosen)
        : job_(job),
          chosen_(chosen),
          maker_(job),
          match_(job),
          pool_(1, job.measure.compile_timeout, cache_) {}

    CheckResult check(DeviceModel device) {
        using Verdict = CheckResult::Verdict;
        const Language language = source_of(job_, Role::kernel, device.backend).language;
        const std::optional<std::string> toolchain = find_toolchain(language, device);
        const bool has_target = traits_of(device.backend).set_architecture != nullptr;
        if (const auto obstacle = has_target ? unsupported_reason(job_, device) : std::nullopt)
            warn(fmt::format("{}: it cannot run on {}: {}", job_.path, device.architecture, *obstacle));
        Index largest = 0;
        std::string count;
        for (const NamedValues& constants : problems_of(job_)) {
            const Space space = usable_space(job_, constants, device);
            if (space.size() > largest) count = space.count();
            largest = std::max(largest, space.size());
            std::vector<NamedValues> baselines = check_baselines(job_, space, constants);
            if (!chosen_.empty()) baselines = {choose_configuration(job_, space, baselines.front(), chosen_)};
            strategy_for(job_, space, /*may_block=*/false);
            check_data(language, constants, device, baselines.front());
            match_.require({MatchRequest::Occasion::check, device, toolchain, constants, space,
                            chosen_.empty() ? std::nullopt : std::optional(baselines.front())});
            if (toolchain && !compile_all(constants, baselines, device, *toolchain))
                return {Verdict::fails, failure_};
        }
        const std::string target = has_target ? " for " + device.architecture : "";
        return {toolchain ? Verdict::compiles : Verdict::no_compiler,
                fmt::format("{}: {}: {}{} configuration{}; {}", job_.path, name_of(device.backend),
                            problems_of(job_).size() > 1
                                ? fmt::format("{} problems of up to ", problems_of(job_).size())
                                : "",
                            count, largest == 1 ? "" : "s",
                            toolchain ? compiled_parts() + target : "not compiled"),
                resources_in_words(most_used_)};
    }

private:
    void check_data(Language language, const NamedValues& constants, const DeviceModel& device,
                    const NamedValues& configuration) const {
        const Scope scope = configuration_scope(constants, device, configuration);
        check_launches(job_, language, scope);
        const auto is_stated = [](const Argument& argument) {
            return argument.expect.kind != Contents::Kind::none;
        };
        // Judging the stated outputs evaluates all contents too.
        if (std::ranges::none_of(job_.arguments, is_stated)) check_contents(job_, scope);
        for (const std::string& weakness : weak_stated_outputs(job_, constants, device, configuration))
            warn(fmt::format("{}: {}", job_.path, weakness));
        for (const NamedValues& changes : job_.verify.extra_sizes) {
            const Scope other =
                configuration_scope(changed_problem(job_, constants, changes), device, configuration);
            const auto holds = [&](const Expression& restriction) {
                return evaluate_truth(restriction, other);
            };
            if (std::ranges::all_of(job_.restrictions, holds)) check_contents(job_, other);
        }
    }

    void note_resources(Language language, const Binary& binary) {
        const Inspector* inspector = inspector_of(language);
        Resources used;
        if (inspector != nullptr && inspector->resources != nullptr) {
            used = inspector->resources(binary);
        } else if (real_device_) {
            try {
                used = open_device(*real_device_, language)->load(binary)->resources();
            } catch (const DeviceError& error) {
                // Some devices compile only when they load.
                if (error.status() == Status::compile_error) throw;
                warn(fmt::format("the driver did not tell what the kernel uses: {}", error.what()));
            }
        }
        for (const auto amount : {&Resources::registers, &Resources::spill_bytes, &Resources::shared_bytes})
            most_used_.*amount = std::max(most_used_.*amount, used.*amount);
    }

    /// A driver compiles only for a real device, which then takes the generic one's place.
    std::optional<std::string> find_toolchain(Language language, DeviceModel& device) {
        if (job_.application) return identify_build_tools(job_).toolchain;
        const LanguageTraits& traits = traits_of(language);
        const std::string name = job_.kernel.compiler_for(language);
        std::string reason =
            traits.compiles_through_driver
                ? fmt::format("there is no {} device", traits.title)
                : "this machine or this build lacks " + (name.empty() ? "its compiler" : name);
        if (const auto compiler = identify_compiler(language, &device, name)) {
            const std::string objection = compiler->objection_to(device);
            if (objection.empty() || traits.python) return compiler->toolchain;
            throw InputError(fmt::format("{}; name another with --arch, or {}", objection,
                                         traits_of(device.backend).compiler_mend));
        }
        if (traits.python && !name.empty()) reason = fmt::format("{} cannot import {}", name, traits.title);
        const std::string& mend =
            traits.python ? traits.python->mend : traits_of(device.backend).compiler_mend;
        if (!mend.empty() && !traits.compiles_through_driver) reason += "; " + mend;
        try {
            for (const DeviceInfo& found :
                 traits.compiles_through_driver ? list_devices(device.backend) : std::vector<DeviceInfo>{}) {
                const std::optional<std::string> obstacle = unsupported_reason(job_, found.model);
                if (!obstacle) {
                    device = found.model;
                    real_device_ = found;
                    return found.toolchain;
                }
                reason = fmt::format("{}: {}", found.model.name, *obstacle);
            }
        } catch (const std::runtime_error& error) {
            reason = error.what();
        }
        warn(fmt::format("the {} source was not compiled: {}", name_of(language), reason));
        return std::nullopt;
    }

    bool compile_all(const NamedValues& constants, const std::vector<NamedValues>& baselines,
                     const DeviceModel& device, const std::string& toolchain) {
        const auto build = [&](Role role, const NamedValues& configuration) -> const Binary& {
            const Language language = source_of(job_, role, device.backend).language;
            // A compiler that is missing says so itself, in its place.
            const bool is_the_kernels = language == source_of(job_, Role::kernel, device.backend).language;
            return compile(maker_.make(
                role, constants, configuration, device,
                is_the_kernels ? toolchain
                               : identify_compiler(language).value_or(CompilerIdentity{}).toolchain));
        };
        const auto passes = [&](const Binary& binary, const std::string& what) {
            if (binary.status == Status::ok) return true;
            failure_ = fmt::format("{}: {}: {} does not compile:\n{}", job_.path, name_of(device.backend),
                                   what, binary.message);
            return false;
        };
        const auto baseline = std::ranges::find_if(baselines, [&](const NamedValues& configuration) {
            return build(Role::kernel, configuration).status == Status::ok;
        });
        if (baseline == baselines.end()) {
            return passes(build(Role::kernel, baselines.front()),
                          fmt::format("{} ({})", subject(), to_text(baselines.front())));
        }
        note_resources(source_of(job_, Role::kernel, device.backend).language,
                       build(Role::kernel, *baseline));
        if (baseline != baselines.begin())
            warn(fmt::format("the first configuration that compiles is {}", to_text(*baseline)));
        return (!job_.verify.reference || passes(build(Role::reference, *baseline), "the reference")) &&
               (!job_.verify.verifier || passes(build(Role::verifier, *baseline), "the verifier"));
    }

    const Binary& compile(Program program) {
        const auto [entry, is_new] = binaries_.try_emplace(program.key);
        if (is_new) entry->second = pool_.find_or_compile(std::move(program));
        return entry->second;
    }

    std::string subject() const {
        return chosen_.empty() ? "the baseline" : "the configuration with " + to_text(chosen_);
    }

    std::string compiled_parts() const {
        const Verification& verify = job_.verify;
        if (verify.reference && verify.verifier)
            return subject() + ", the reference and the verifier compile";
        if (!verify.reference && !verify.verifier) return subject() + " compiles";
        return fmt::format("{} and the {} compile", subject(), verify.reference ? "reference" : "verifier");
    }

    const Job& job_;
    const NamedValues& chosen_;
    ProgramMaker maker_;
    SourceMatch match_;
    BinaryCache cache_;
    CompilePool pool_;
    std::map<std::string, Binary> binaries_;
    std::optional<DeviceInfo> real_device_;
    Resources most_used_;
    std::string failure_;
};

}  // namespace

CheckResult check_job(Job job, Backend backend, const std::string& architecture, const NamedValues& chosen) {
    const DeviceModel device = offline_device(backend, architecture);
    choose_compiler(job, device);
    return JobCheck(job, chosen).check(device);
}

}  // namespace tutti::detail
