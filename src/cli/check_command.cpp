#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "backends/compiler.h"
#include "backends/device.h"
#include "cli/command.h"
#include "cli/offline.h"
#include "evaluation/launch_plan.h"
#include "job/npy.h"
#include "job/problem.h"
#include "program/prepare.h"
#include "strategies/strategy.h"
#include "worker/compiling/compile_pool.h"

namespace tutti::detail {
namespace {

struct CheckOptions {
    std::string job;
    std::string architecture;
    std::string backend;
};

/// Without a stated baseline, the first configuration that works takes its place.
std::vector<NamedValues> check_baselines(const Job& job, const Space& space, const NamedValues& constants) {
    if (job.baseline.empty()) {
        constexpr Index most_tried = 8;
        std::vector<NamedValues> first(std::min(space.size(), most_tried));
        for (Index k = 0; k < first.size(); ++k) first[k] = values_at(job.parameters, space.point(k));
        return first;
    }
    const std::optional<Point> point = find_point(job.parameters, job.baseline);
    if (point && space.find(*point)) return {values_at(job.parameters, *point)};
    fail_at(job.baseline_origin,
            fmt::format("the baseline {} breaks a restriction or a launch limit{}{}", to_text(job.baseline),
                        constants.empty() ? "" : ", with ", to_text(constants)));
}

void check_strategy(const Job& job, const Space& space) {
    const SearchSettings& search = job.search;
    const bool has_budget =
        search.max_evaluations || search.fraction || search.time_limit || search.stagnation;
    make_strategy({search.strategy, space, search.seed, search.max_evaluations, has_budget, search.options,
                   search.command, job.folder, search.origin});
}

void check_launches(const Job& job, Language language, const Scope& scope) {
    for (const Argument& argument : job.arguments) {
        if (argument.is_scalar()) continue;
        const Shape shape = shape_of(argument, scope);
        byte_size(argument, shape);
        for (const Contents* contents : {&argument.fill, &argument.expect}) {
            if (contents->kind != Contents::Kind::npy_file && contents->kind != Contents::Kind::raw_file)
                continue;
            read_contents_file(job, argument, *contents, shape);
        }
    }
    Module unloaded;
    plan_launches(job, job.kernel, language, scope, unloaded, std::vector<Buffer*>(job.arguments.size()));
}

class JobCheck {
public:
    explicit JobCheck(const Job& job)
        : job_(job), maker_(job), pool_(1, job.measure.compile_timeout, cache_) {}

    enum class Verdict : std::uint8_t { compiles, fails, no_compiler };

    Verdict check(DeviceModel device) {
        const Language language = source_of(job_, Role::kernel, device.backend).language;
        const std::optional<std::string> toolchain = find_toolchain(language, device);
        Index largest = 0;
        for (const NamedValues& constants : problems_of(job_)) {
            const Space space = usable_space(job_, constants, device);
            largest = std::max(largest, space.size());
            const std::vector<NamedValues> baselines = check_baselines(job_, space, constants);
            check_strategy(job_, space);
            check_launches(job_, language, configuration_scope(constants, device, baselines.front()));
            if (toolchain && !compile_all(constants, baselines, device, *toolchain)) return Verdict::fails;
        }
        const std::string target =
            traits_of(device.backend).set_architecture != nullptr ? " for " + device.architecture : "";
        fmt::print("{}: {}: {}{} configuration{}; {}\n", job_.path, name_of(device.backend),
                   problems_of(job_).size() > 1
                       ? fmt::format("{} problems of up to ", problems_of(job_).size())
                       : "",
                   largest, largest == 1 ? "" : "s", toolchain ? compiled_parts() + target : "not compiled");
        return toolchain ? Verdict::compiles : Verdict::no_compiler;
    }

private:
    /// A driver compiles only for a real device, which then takes the generic one's place.
    std::optional<std::string> find_toolchain(Language language, DeviceModel& device) const {
        const LanguageTraits& traits = traits_of(language);
        std::string reason = traits.compiles_through_driver
                                 ? fmt::format("there is no {} device", traits.title)
                                 : "this machine or this build lacks its compiler";
        if (const auto compiler = identify_compiler(language)) return compiler->toolchain;
        try {
            for (const DeviceInfo& found :
                 traits.compiles_through_driver ? list_devices(device.backend) : std::vector<DeviceInfo>{}) {
                const std::optional<std::string> obstacle = unsupported_reason(job_, found.model);
                if (!obstacle) {
                    device = found.model;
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
            fmt::print(stderr, "tutti: error: {}: {}: {} does not compile:\n{}\n", job_.path,
                       name_of(device.backend), what, binary.message);
            return false;
        };
        const auto baseline = std::ranges::find_if(baselines, [&](const NamedValues& configuration) {
            return build(Role::kernel, configuration).status == Status::ok;
        });
        if (baseline == baselines.end()) {
            return passes(build(Role::kernel, baselines.front()),
                          fmt::format("the baseline ({})", to_text(baselines.front())));
        }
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

    std::string compiled_parts() const {
        const Verification& verify = job_.verify;
        if (verify.reference && verify.verifier)
            return "the baseline, the reference and the verifier compile";
        if (!verify.reference && !verify.verifier) return "the baseline compiles";
        return fmt::format("the baseline and the {} compile", verify.reference ? "reference" : "verifier");
    }

    const Job& job_;
    ProgramMaker maker_;
    BinaryCache cache_;
    CompilePool pool_;
    std::map<std::string, Binary> binaries_;
};

int run_check(const CheckOptions& given) {
    const Job job = prepare_job(given.job);
    const std::vector<Backend> backends = chosen_backends(job, given.backend);
    const auto takes_arch = [&](Backend backend) { return has_architecture(backend, given.architecture); };
    if (!given.architecture.empty() && std::ranges::none_of(backends, takes_arch)) {
        const auto owns_arch = [&](const BackendTraits& traits) { return takes_arch(traits.backend); };
        warn(fmt::format("--arch is only for {}, which is not being checked", backend_titles(owns_arch)));
    }
    JobCheck check(job);
    std::vector<JobCheck::Verdict> verdicts(backends.size());
    std::ranges::transform(backends, verdicts.begin(), [&](Backend backend) {
        return check.check(offline_device(backend, given.architecture));
    });
    if (std::ranges::count(verdicts, JobCheck::Verdict::fails) > 0) return exit_failed;
    if (std::ranges::count(verdicts, JobCheck::Verdict::compiles) > 0) return exit_done;
    throw std::runtime_error("the job is valid, but none of its sources could be compiled here");
}

Command::Action declare_check(Options& options) {
    const auto given = std::make_shared<CheckOptions>();
    options.require("job", &given->job, "The job file");
    options.add("--arch", &given->architecture,
                fmt::format("The {} architecture to compile for; by default {}", titles_with_architectures(),
                            default_architectures()));
    options.add("--backend", &given->backend, "Only this backend's source: " + backend_choices());
    return [given] { return run_check(*given); };
}

const Command check_command{"check", "Validate a job and compile its baseline, with no GPU",
                            "  tutti check blur.toml\n"
                            "  tutti check blur.toml --backend cuda --arch sm_80",
                            declare_check};

}  // namespace
}  // namespace tutti::detail
