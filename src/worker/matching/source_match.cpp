#include "worker/matching/source_match.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <thread>

#include "backends/compiler.h"
#include "core/hash.h"
#include "evaluation/launch_plan.h"
#include "job/document.h"
#include "program/baseline.h"
#include "program/host_entries.h"
#include "program/signature_inputs.h"
#include "worker/compiling/compile_pool.h"
#include "worker/interrupted.h"
#include "worker/matching/grid_match.h"
#include "worker/matching/parameter_match.h"
#include "worker/matching/pitch_match.h"
#include "worker/matching/struct_match.h"

namespace tutti::detail {
namespace {

using Occasion = MatchRequest::Occasion;

/// The first is the one that runs first. Then come those that differ from it in one parameter, and some drawn
/// at random, since restrictions may tie parameters together.
std::vector<NamedValues> sample_configurations(const Job& job, const MatchRequest& request) {
    const Space& space = request.space;
    const NamedValues first = request.configuration.value_or(
        job.baseline.empty() ? values_at(job.parameters, space.point(0)) : job.baseline);
    std::vector<NamedValues> sample{first};
    Point varied = find_point(job.parameters, first).value_or(space.point(0));
    constexpr std::size_t most_values = 8;
    for (std::size_t k = 0; k < varied.size(); ++k) {
        const auto own = varied[k];
        for (varied[k] = 0; varied[k] < std::min(job.parameters[k].values.size(), most_values); ++varied[k]) {
            if (varied[k] != own && space.find(varied)) sample.push_back(values_at(job.parameters, varied));
        }
        varied[k] = own;
    }
    constexpr Index most_drawn = 16;
    Shuffle shuffle(space, 1);
    for (Index drawn = 0; drawn < std::min(space.size(), most_drawn); ++drawn)
        sample.push_back(values_at(job.parameters, space.point(shuffle.next().value_or(0))));
    return sample;
}

/// Those that differ in these parameters from `first`, and from each other.
std::vector<NamedValues> distinct_in(const std::set<std::string>& parameters, const NamedValues& first,
                                     const std::vector<NamedValues>& sample) {
    const auto part_of = [&](const NamedValues& configuration) {
        std::vector<Value> part;
        part.reserve(parameters.size());
        for (const std::string& name : parameters) part.push_back(*find_value(configuration, name));
        return part;
    };
    constexpr std::size_t most_probes = 16;
    std::set<std::vector<Value>> seen{part_of(first)};
    std::vector<NamedValues> distinct;
    for (const NamedValues& configuration : sample) {
        if (distinct.size() < most_probes && seen.insert(part_of(configuration)).second)
            distinct.push_back(configuration);
    }
    return distinct;
}

bool has_effect(const Mismatches& mismatches, Mismatch::Effect effect) {
    return std::ranges::count(mismatches, effect, &Mismatch::effect) > 0;
}

bool has_fault(const Mismatches& mismatches) {
    return has_effect(mismatches, Mismatch::Effect::fails) ||
           has_effect(mismatches, Mismatch::Effect::misreads);
}

bool checks_every_output(const Job& job) {
    if (job.verify.against != Verification::Against::nothing || job.verify.verifier) return true;
    return std::ranges::none_of(job.arguments, [](const Argument& argument) {
        return argument.is_output() && argument.expect.kind == Contents::Kind::none;
    });
}

/// What outlives one request. The compile processes start only if there is a question for them.
struct MatchTools {
    MatchTools(const Job& given, std::stop_token token)
        : job(given), stop(std::move(token)), maker(given, stop) {}

    Binary compile(Program program) {
        if (stop.stop_requested()) throw Interrupted();
        std::call_once(pool_is_made, [this] {
            pool.emplace(std::min(std::thread::hardware_concurrency(), 8U), job.measure.compile_timeout,
                         cache.emplace());
        });
        return pool->find_or_compile(std::move(program), stop);
    }

    const Job& job;
    std::stop_token stop;
    ProgramMaker maker;
    std::once_flag pool_is_made;
    std::optional<BinaryCache> cache;
    std::optional<CompilePool> pool;
};

class ProblemMatch {
public:
    ProblemMatch(MatchTools& tools, const MatchRequest& request)
        : tools_(tools), job_(tools.job), request_(request), sample_(sample_configurations(job_, request)) {}

    /// Equal for two requests if the compiler would give the same answers.
    std::string source_identity() const {
        Hasher identity;
        identity.add(make(Role::kernel, sample_.front(), "").key);
        // The size of an array that is copied to a symbol may follow the constants.
        if (has_symbols(Role::kernel)) identity.add(to_text(request_.constants));
        return identity.digest();
    }

    void match_parameters() {
        // A generator is given every parameter, and may well write it as a #define.
        if (job_.parameters.empty() || !source(Role::kernel).generator.empty()) return;
        const SourceSurveyor surveyor(job_, request_.device.backend, tools_.stop);
        std::vector<Survey> surveys;
        for (const NamedValues& configuration : sample_) {
            surveys.push_back(surveyor.survey(request_.constants, configuration, request_.device,
                                              request_.toolchain.value_or("")));
            if (surveys.back().overrides.empty()) surveys.back().marked = {};
        }
        add(overridden_parameters(job_, surveys, [&](const Program& marked) -> std::optional<std::string> {
            if (!request_.toolchain) return std::nullopt;
            const Binary answer = tools_.compile(marked);
            if (answer.is_machine_fault || answer.status == Status::compile_timeout) return std::nullopt;
            return answer.message;
        }));
        add(unused_parameters(job_, surveys, surveyor.words()));
    }

    void match_grids() {
        const Scope scope = scope_for(sample_.front());
        const bool must_run = request_.configuration || (!job_.baseline.empty() && is_judged_by_baseline());
        add(grid_mismatches(job_, job_.kernel, source(Role::kernel).language, scope, !must_run));
        if (job_.verify.reference && !request_.configuration)
            add(grid_mismatches(job_, *job_.verify.reference, source(Role::reference).language, scope,
                                job_.baseline.empty()));
    }

    void match_arguments() {
        add(flat_pitch_mismatches(job_));
        match_arguments_of(Role::kernel);
        if (job_.verify.reference) match_arguments_of(Role::reference);
        if (job_.verify.verifier) match_arguments_of(Role::verifier);
    }

    Mismatches found;

private:
    const Source& source(Role role) const { return source_of(job_, role, request_.device.backend); }
    bool is_judged_by_baseline() const { return verifies_against_baseline(job_, request_.device.backend); }
    Scope scope_for(const NamedValues& configuration) const {
        return configuration_scope(request_.constants, request_.device, configuration);
    }
    Program make(Role role, const NamedValues& configuration, const std::string& toolchain) const {
        return tools_.maker.make(role, request_.constants, configuration, request_.device, toolchain);
    }
    void add(Mismatches more) { std::ranges::move(more, std::back_inserter(found)); }

    std::optional<std::string> toolchain_of(Role role) const {
        const Language language = source(role).language;
        if (request_.toolchain && language == source(Role::kernel).language) return request_.toolchain;
        const std::optional<CompilerIdentity> compiler =
            identify_compiler(language, &request_.device, job_.kernel.compiler_for(language));
        return compiler ? std::optional(compiler->toolchain) : std::nullopt;
    }

    bool has_symbols(Role role) const {
        return traits_of(source(role).language).memory.has_symbols &&
               std::ranges::any_of(job_.arguments,
                                   [](const Argument& argument) { return !argument.symbol.empty(); });
    }

    /// The configuration whose signature every result rests on.
    NamedValues leading_configuration(Role role) const {
        if (role == Role::kernel || !request_.configuration) return sample_.front();
        return job_.baseline.empty() ? values_at(job_.parameters, request_.space.point(0)) : job_.baseline;
    }

    void match_arguments_of(Role role) {
        const Language language = source(role).language;
        if (traits_of(language).python) return;  // Its compiler binds the arguments itself.
        // The other occasions compile host code straight away, and show what its compiler says of the call.
        if (is_host_code(language) ? request_.occasion != Occasion::tune : inspector_of(language) == nullptr)
            return;
        NamedValues first = leading_configuration(role);
        const Program program = make(role, first, "");
        if (!program.fault.empty()) return;
        const SignatureInputs inputs = signature_inputs(job_, role, request_.device.backend, program);
        if (request_.occasion != Occasion::check && inputs.are_literal && !has_symbols(role) &&
            spells_the_arguments(job_, code_of(job_, role), program)) {
            return;
        }
        const std::optional<std::string> toolchain = toolchain_of(role);
        if (!toolchain) {
            if (request_.occasion == Occasion::tune) {
                found.push_back(
                    {Mismatch::Effect::doubtful,
                     fmt::format("the arguments were not checked against {}, which rank 0 cannot compile",
                                 program.name)});
            }
            return;
        }
        std::optional<Mismatches> answer = ask(role, first, *toolchain);
        // Without a stated baseline, the first configuration that compiles takes its place.
        constexpr Index most_tried = 4;
        const bool may_move = job_.baseline.empty() && !request_.configuration && !is_host_code(language);
        for (Index k = 1; !answer && may_move && k < std::min(request_.space.size(), most_tried); ++k) {
            first = values_at(job_.parameters, request_.space.point(k));
            answer = ask(role, first, *toolchain);
        }
        if (!answer) return;
        // Host code that does not match does not compile, so the others matter only if none of them does.
        const bool is_settled = is_host_code(language) && answer->empty();
        if (role != Role::kernel || request_.configuration || is_settled) return add(std::move(*answer));
        std::set<std::string> varied = inputs.parameters;
        for (const Parameter& parameter : job_.parameters) {
            if (has_effect(*answer, Mismatch::Effect::fails) && is_host_code(language))
                varied.insert(parameter.name);
        }
        weigh(first, std::move(*answer), distinct_in(varied, first, sample_), *toolchain);
    }

    /// A fault of only some configurations refuses the job only if verification could not be trusted to find
    /// it.
    void weigh(const NamedValues& first, Mismatches of_first, const std::vector<NamedValues>& others,
               const std::string& toolchain) {
        std::vector<std::future<std::optional<Mismatches>>> asked;
        asked.reserve(others.size());
        for (const NamedValues& other : others)
            asked.push_back(
                std::async(std::launch::async, [&] { return ask(Role::kernel, other, toolchain); }));
        std::vector<std::pair<NamedValues, Mismatches>> answers{{first, std::move(of_first)}};
        for (std::size_t k = 0; k < others.size(); ++k) {
            if (std::optional<Mismatches> answer = asked[k].get())
                answers.emplace_back(others[k], std::move(*answer));
        }
        const bool all_are_faulty =
            std::ranges::all_of(answers, [](const auto& answer) { return has_fault(answer.second); });
        if (all_are_faulty) return add(std::move(answers.front().second));
        std::set<std::string> said;
        for (auto& [configuration, mismatches] : answers) {
            const bool sets_the_standard =
                configuration == first && job_.verify.against == Verification::Against::baseline;
            const bool would_pass = has_effect(mismatches, Mismatch::Effect::misreads) &&
                                    !has_effect(mismatches, Mismatch::Effect::fails) &&
                                    (sets_the_standard || !checks_every_output(job_));
            for (Mismatch& mismatch : mismatches) {
                if (!said.insert(mismatch.text).second) continue;
                if (mismatch.effect != Mismatch::Effect::doubtful)
                    mismatch.text += fmt::format(" with {}; a restriction can leave such configurations out",
                                                 to_text(configuration));
                if (!would_pass) mismatch.effect = Mismatch::Effect::doubtful;
                found.push_back(std::move(mismatch));
            }
        }
    }

    /// Nothing if the program does not compile, for a reason of its own.
    std::optional<Mismatches> ask(Role role, const NamedValues& configuration,
                                  const std::string& toolchain) const {
        const Program program = make(role, configuration, toolchain);
        const Code& code = code_of(job_, role);
        if (is_host_code(program.language)) return call_mismatches(code, tools_.compile(program));
        const Inspector& inspector = *inspector_of(program.language);
        Program probe = program;
        inspector.make_probe(probe);
        // The key stands for the program, and the probe's text for the question.
        probe.key = Hasher().add(program.key).add(probe.source).add(join(probe.options, " ")).digest();
        const Binary answer = tools_.compile(std::move(probe));
        if (answer.status != Status::ok) {
            if (request_.occasion != Occasion::check || tools_.compile(program).status != Status::ok)
                return std::nullopt;
            return Mismatches{
                {Mismatch::Effect::doubtful,
                 text_at(
                     code.stages.front().function.origin,
                     fmt::format(
                         "the compiler did not tell what {} takes, so the arguments' types were not checked",
                         join(program.functions, " and ")))}};
        }
        const Scope scope = scope_for(configuration);
        const KernelSignatures signatures = inspector.signatures(answer);
        Mismatches mismatches = argument_mismatches(job_, code, program, scope, signatures);
        const auto compile = [&](Program asking) { return tools_.compile(std::move(asking)); };
        std::ranges::move(struct_mismatches(job_, code, program, scope, signatures, compile),
                          std::back_inserter(mismatches));
        if (!has_symbols(role)) return mismatches;
        if (symbol_mismatches(job_, program, scope, inspector.symbols(answer)).empty()) return mismatches;
        // A probe lacks the variables that only its kernels kept alive.
        const Binary whole = tools_.compile(program);
        if (whole.status == Status::ok)
            std::ranges::move(symbol_mismatches(job_, program, scope, inspector.symbols(whole)),
                              std::back_inserter(mismatches));
        return mismatches;
    }

    static std::optional<Mismatches> call_mismatches(const Code& code, const Binary& binary) {
        if (binary.status == Status::ok) return Mismatches();
        const std::size_t error = binary.message.find(": error");
        if (binary.status != Status::compile_error || error == std::string::npos) return std::nullopt;
        if (binary.message.compare(binary.message.rfind('\n', error) + 1, host_call_name.size(),
                                   host_call_name) != 0)
            return std::nullopt;
        return Mismatches{{Mismatch::Effect::fails,
                           text_at(code.stages.front().function.origin,
                                   "the function does not take the job's arguments:\n" + binary.message)}};
    }

    MatchTools& tools_;
    const Job& job_;
    const MatchRequest& request_;
    std::vector<NamedValues> sample_;
};

}  // namespace

struct SourceMatch::State {
    MatchTools tools;
    std::set<std::string> matched_sources;
    std::set<std::string> said;
};

SourceMatch::SourceMatch(const Job& job, std::stop_token stop) : state_(new State{{job, std::move(stop)}}) {}
SourceMatch::~SourceMatch() = default;

void SourceMatch::require(const MatchRequest& request) {
    if (request.space.size() == 0 || state_->tools.job.application || state_->tools.job.compute) return;
    ProblemMatch match(state_->tools, request);
    if (state_->matched_sources.insert(match.source_identity()).second) {
        match.match_parameters();
        match.match_arguments();
    }
    match.match_grids();
    const bool is_left_to_launch =
        request.occasion == Occasion::run && !has_effect(match.found, Mismatch::Effect::misreads);
    std::vector<std::string> faults;
    for (const Mismatch& mismatch : match.found) {
        if (mismatch.effect == Mismatch::Effect::doubtful) {
            if (state_->said.insert(mismatch.text).second) warn(mismatch.text);
        } else if (!is_left_to_launch && std::ranges::count(faults, mismatch.text) == 0) {
            faults.push_back(mismatch.text);
        }
    }
    if (!faults.empty()) throw InputError(join(faults, "\n"));
}

}  // namespace tutti::detail
