#include "worker/compiler_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "backends/compiler.h"
#include "backends/inspection.h"
#include "backends/traits.h"
#include "core/hash.h"
#include "job/problem.h"
#include "worker/compiling/compile_faults.h"
#include "worker/compiling/compile_pool.h"
#include "worker/interrupted.h"

namespace tutti::detail {
namespace {

/// What follows the place in "k.cu(3): error: ..."; empty for an error at no line.
std::string complaint_in(const std::string& error) {
    return error.substr(std::min(error.find("): error"), error.size()));
}

/// Tries a job's code on a language's two compilers.
class CompilerTrial {
public:
    /// `source` is the job's own, and names each compiler in turn.
    CompilerTrial(const Job& job, Source& source, const DeviceModel& device, const std::stop_token& stop)
        : job_(job),
          source_(source),
          device_(device),
          stop_(stop),
          usual_(traits_of(source.language).compilers.at(0)),
          other_(traits_of(source.language).compilers.at(1)),
          constants_(problems_of(job).front()),
          maker_(job, stop),
          pool_(1, job.measure.compile_timeout, cache_) {}

    /// Empty for the usual one.
    std::string choose() {
        if (!toolchain_of(usual_)) return "";
        for (const Role role : {Role::kernel, Role::reference}) {
            if (role == Role::reference && !has_reference_kernel()) continue;
            const std::optional<std::string> error = error_to_escape(role);
            if (!error) continue;
            const std::string cause =
                fmt::format("{}: {} cannot compile the {} ({:.400})", job_.path, usual_.title,
                            role == Role::kernel ? "baseline" : "reference", *error);
            if (!toolchain_of(other_)) {
                warn(fmt::format("{}; {} may, but was not found", cause, other_.title));
                return "";
            }
            warn(fmt::format("{}, so {} is used; compiler = \"{}\" in [kernel] chooses it outright", cause,
                             other_.title, other_.name));
            return other_.name;
        }
        return "";
    }

private:
    bool has_reference_kernel() const {
        return job_.verify.reference &&
               source_of(job_, Role::reference, device_.backend).language == source_.language;
    }

    const std::optional<std::string>& toolchain_of(const CompilerTraits& compiler) {
        const auto [entry, is_new] = toolchains_.try_emplace(compiler.name);
        if (is_new) {
            const auto identity = identify_compiler(source_.language, &device_, compiler.name);
            if (identity && identity->objection_to(device_).empty()) entry->second = identity->toolchain;
        }
        return entry->second;
    }

    Program make(Role role, const NamedValues& configuration, const CompilerTraits& compiler) {
        source_.compiler = compiler.name;
        return maker_.make(role, constants_, configuration, device_, toolchain_of(compiler).value_or(""));
    }

    /// The first line of its message; nothing if it compiles, or only runs out of time.
    const std::optional<std::string>& error_of(const Program& program) {
        const auto [entry, is_new] = errors_.try_emplace(program.key);
        if (is_new) {
            const Binary binary = pool_.find_or_compile(program, stop_);
            if (binary.status == Status::compile_error)
                entry->second = binary.message.substr(0, binary.message.find('\n'));
        }
        return entry->second;
    }

    bool is_a_limit(const std::string& error) const {
        return std::ranges::any_of(
            usual_.limits, [&](const std::string& limit) { return error.find(limit) != std::string::npos; });
    }

    /// A probe, in which no code is optimised, mostly settles it.
    std::optional<std::string> usual_error(Role role, const NamedValues& configuration) {
        const Program program = make(role, configuration, usual_);
        Program probe = program;
        inspector_of(source_.language)->make_probe(probe);
        probe.key = Hasher().add(probe.key).add(probe.source).digest();
        const std::optional<std::string>& error = error_of(probe);
        return !error || is_a_limit(*error) ? error : error_of(program);
    }

    /// Without a stated baseline, the first configuration that compiles takes its place.
    std::vector<NamedValues> possible_baselines() const {
        if (!job_.baseline.empty()) return {job_.baseline};
        const Space space = space_of(job_, constants_, device_, LaunchLimits::apply);
        constexpr Index most_tried = 8;
        std::vector<NamedValues> first(std::min(space.size(), most_tried));
        for (Index k = 0; k < first.size(); ++k) first[k] = values_at(job_.parameters, space.point(k));
        return first;
    }

    /// The usual compiler's error, if the other one is the better choice.
    std::optional<std::string> error_to_escape(Role role) {
        // Most jobs end here, with no space built.
        const NamedValues first_values = values_at(job_.parameters, Point(job_.parameters.size()));
        if (job_.baseline.empty() && !usual_error(role, first_values)) return std::nullopt;
        std::set<std::string> seen;
        // If both fail, the one that reads further tells what is really wrong.
        std::optional<std::string> misleading;
        for (const NamedValues& configuration : possible_baselines()) {
            std::optional<std::string> error = usual_error(role, configuration);
            if (!error) return std::nullopt;
            if (!seen.insert(*error).second) continue;
            if (is_a_limit(*error)) misleading = error;
            if (!toolchain_of(other_)) continue;
            const std::optional<std::string>& others = error_of(make(role, configuration, other_));
            if (!others) return error;
            const std::string complaint = complaint_in(*others);
            if (!complaint.empty() && complaint != complaint_in(*error)) misleading = error;
        }
        return misleading;
    }

    const Job& job_;
    Source& source_;
    const DeviceModel& device_;
    std::stop_token stop_;
    const CompilerTraits& usual_;
    const CompilerTraits& other_;
    NamedValues constants_;
    std::map<std::string, std::optional<std::string>> toolchains_;
    std::map<std::string, std::optional<std::string>> errors_;  ///< By key.
    ProgramMaker maker_;
    BinaryCache cache_;
    CompilePool pool_;
};

}  // namespace

void choose_compiler(Job& job, const DeviceModel& device, const std::stop_token& stop) {
    for (Source& source : job.kernel.sources) {
        if (backend_of(source.language) != device.backend || !source.compiler.empty() ||
            traits_of(source.language).compilers.empty()) {
            continue;
        }
        std::string chosen;
        try {
            chosen = CompilerTrial(job, source, device, stop).choose();
        } catch (const InputError&) {
            chosen.clear();  // The job may only make sense on the real device.
        } catch (const MachineFault&) {
            chosen.clear();  // Other ranks may be healthy.
        } catch (const Interrupted&) {
            chosen.clear();
        }
        source.compiler = std::move(chosen);
    }
}

void choose_compilers(Job& job, std::optional<Backend> only, const std::stop_token& stop) {
    for (const Source& source : job.kernel.sources) {
        const Backend backend = backend_of(source.language);
        if (!only || backend == *only) choose_compiler(job, generic_device(backend), stop);
    }
}

}  // namespace tutti::detail
