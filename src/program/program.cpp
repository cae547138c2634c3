#include "program/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "compute/tunable.h"
#include "core/hash.h"
#include "job/item_type.h"
#include "job/problem.h"
#include "program/application.h"
#include "program/flatten.h"
#include "program/generator.h"
#include "program/host_entries.h"
#include "program/includes.h"
#include "program/python_program.h"
#include "program/settings.h"
#include "program/survey.h"
#include "program/tuner_macros.h"

namespace tutti::detail {
namespace {

/// Part of every key: raise it whenever the same job would compile to something else.
constexpr std::string_view recipe_version = "2";

bool shares_a_file_with_the_kernel(const Job& job, const Source& source) {
    return std::ranges::any_of(job.kernel.sources, [&](const Source& kernel) {
        if (!source.generator.empty()) return source.generator == kernel.generator;
        return std::ranges::find_first_of(kernel.files, source.files) != kernel.files.end();
    });
}

/// Host code that checks a kernel is the same for every configuration. If it lives in the kernel's file, that
/// file still needs some value for each parameter.
NamedValues configuration_for_checks(const Job& job, const Source& source) {
    if (!shares_a_file_with_the_kernel(job, source)) return {};
    return job.baseline.empty() ? values_at(job.parameters, Point(job.parameters.size())) : job.baseline;
}

Passing passing_of(const Job& job, const std::string& name) {
    const std::size_t index =
        std::ranges::find(job.parameters, name, &Parameter::name) - job.parameters.begin();
    return index < job.passing.size() ? job.passing[index] : Passing::macro;
}

/// Builds one program.
class ProgramDraft {
public:
    ProgramDraft(const Job& job, Role role, const NamedValues& constants, const NamedValues& configuration,
                 const DeviceModel& device)
        : job_(job),
          role_(role),
          constants_(constants),
          device_(device),
          source_(source_of(job, role, device.backend)),
          traits_(traits_of(source_.language)) {
        configuration_ = only_checks() ? configuration_for_checks(job, source_) : configuration;
        program.language = source_.language;
        program.name = source_.files.empty() ? "<generated>" : source_.files.back();
        if (backend_of(source_.language) != cpu_backend()) program.architecture = device.architecture;
        fill_in_templates(constants, device);
    }

    void write_source(const pp::Library& library, Generators& generators, bool line_markers,
                      Survey* survey = nullptr) {
        if (traits_.python) {
            identity_.add(write_python_program({job_, role_, constants_, configuration_, device_, options_,
                                                generators, line_markers, survey},
                                               program));
            return;
        }
        const pp::SortedOptions sorted(job_, options_);
        program.options = sorted.for_compiler;
        pp::FlattenRequest request{.language = source_.language,
                                   .compiler = job_.kernel.compiler_for(source_.language),
                                   .from_options = &scan("<options>", sorted.directives),
                                   .search_paths = sorted.search_paths,
                                   .other_names = names_outside_the_source(),
                                   .line_markers = line_markers,
                                   .marks_overrides = survey != nullptr};
        add_settings(request);
        add_tuner_macros(library, request);
        for (const std::string& header : sorted.forced_headers) {
            request.files.push_back(&scan("<options>", fmt::format("#include \"{}\"\n", header)));
        }
        for (const std::string& path : source_.files) request.files.push_back(&library.files.at(path));
        if (!source_.generator.empty() && program.fault.empty()) {
            Generators::Output output = generators.run(source_, configuration_);
            program.fault = std::move(output.fault);
            request.files.push_back(&scan(program.name, output.text));
        }
        if (job_.compute && role_ == Role::kernel) add_computed_source(*job_.compute, request);
        if (!program.fault.empty()) return;
        pp::Flattened flat = pp::flatten(library, request);
        if (sorted.reads_files) std::ranges::fill(flat.uses, pp::Use::live);
        program.fault = flat.fault;
        program.reusable = !sorted.reads_files && !flat.uses_foreign_header;
        assemble(request.settings, flat);
        if (survey == nullptr) return;
        survey->overrides = std::move(flat.overrides);
        for (std::size_t k = 0; k < flat.uses.size(); ++k) {
            if (flat.uses[k] != pp::Use::none) survey->used.insert(request.settings[k].name);
        }
    }

    void add_entries(const pp::Library& library) {
        if (!is_host_code(source_.language) || !program.fault.empty()) return;
        Scope scope = scope_of(constants_, device_).add(configuration_);
        if (only_checks()) scope = with_first_types(job_, std::move(scope));
        const std::string entries = host_entries(job_, role_, program, library.words, scope);
        (traits_.syntax.is_c_like ? program.source : program.glue) += entries;
        identity_.add(entries);
    }

    void seal(const std::string& toolchain) {
        program.toolchain = toolchain;
        program.reusable = program.reusable && program.fault.empty();
        identity_.add(recipe_version);
        identity_.add(traits_.hashed_as ? std::to_string(*traits_.hashed_as)
                                        : std::string(name_of(program.language)));
        identity_.add(toolchain).add(program.architecture).add(program.name).add(program.fault);
        for (const std::string& option : program.options) identity_.add("option").add(option);
        for (const std::string& function : program.functions) identity_.add("function").add(function);
        program.key = identity_.digest();
    }

    Program program;

private:
    bool only_checks() const {
        const bool follows_trial = role_ == Role::reference && job_.verify.reference_follows_trial;
        return role_ != Role::kernel && is_host_code(source_.language) && !follows_trial;
    }

    void fill_in_templates(const NamedValues& constants, const DeviceModel& device) {
        std::optional<Scope> scope;
        const auto filled = [&](const Expression& text) {
            if (text.text.find_first_of("{}") == std::string::npos) return text.text;
            if (!scope) scope = scope_of(constants, device).add(configuration_);
            return interpolate(text, *scope);
        };
        for (const Expression& option : source_.options) options_.push_back(filled(option));
        std::erase(options_, "");
        for (const Stage& stage : code_of(job_, role_).stages)
            program.functions.push_back(filled(stage.function));
    }

    const pp::ScannedFile& scan(const std::string& name, const std::string& text) {
        return scanned_.emplace_back(name, text, traits_.syntax.is_c_like);
    }

    std::vector<std::string> names_outside_the_source() const {
        std::vector<std::string> names;
        const auto add = [&](std::string_view text) {
            std::ranges::move(pp::words_in(text), std::back_inserter(names));
        };
        std::ranges::for_each(program.functions, add);
        for (const std::string& option : program.options) {
            const std::size_t macro = option.find("-D");
            if (macro != std::string::npos) add(std::string_view(option).substr(macro + 2));
        }
        return names;
    }

    void add_settings(pp::FlattenRequest& request) {
        for (const auto& [name, value] : configuration_) {
            const Passing passing = passing_of(job_, name);
            if (passing == Passing::none) continue;
            request.settings.push_back(setting_of(name, value, passing, source_.language));
            if (escapes_its_line(request.settings.back())) {
                program.fault = fmt::format("the value of {} leaves a comment, a string or its line open: {}",
                                            name, request.settings.back().value);
            }
        }
    }

    void add_tuner_macros(const pp::Library& library, pp::FlattenRequest& request) {
        if (library.tuner_macros.empty() || (only_checks() && configuration_.empty())) return;
        try {
            for (const auto& [name, value] :
                 tuner_macro_values(library.tuner_macros, code_of(job_, role_).stages.front(),
                                    scope_of(constants_, device_).add(configuration_))) {
                request.settings.push_back(setting_of(name, value, Passing::macro, source_.language));
            }
        } catch (const InputError& error) {
            program.fault = error.what();
        }
    }

    void add_computed_source(const compute::Computation& computation, pp::FlattenRequest& request) {
        try {
            const Scope scope = Scope().add(constants_).add(configuration_);
            request.files.push_back(&scan(program.name, compute::kernel_source(computation, scope)));
        } catch (const InputError& error) {
            program.fault = error.what();
        }
    }

    /// A parameter that nothing uses is not even declared.
    void assemble(const std::vector<pp::Setting>& settings, const pp::Flattened& flat) {
        std::string before_headers;
        std::string constants;
        std::string macros;
        for (std::size_t k = 0; k < settings.size(); ++k) {
            if (flat.uses[k] == pp::Use::none) continue;
            const pp::Setting& setting = settings[k];
            const Value* value = find_value(configuration_, setting.name);
            const std::string line =
                declaration_of(setting, value != nullptr ? *value : Value(), source_.language);
            const bool configures = pp::configures_standard_headers(setting.name);
            (!setting.is_macro ? constants : configures ? before_headers : macros) += line;
            if (flat.uses[k] == pp::Use::live) identity_.add(line);
        }
        identity_.add(flat.route);
        program.source = before_headers + flat.preamble;
        program.preamble_size = static_cast<std::uint32_t>(program.source.size());
        program.source.append(constants).append(macros).append(flat.text);
    }

    const Job& job_;
    Role role_;
    const NamedValues& constants_;
    const DeviceModel& device_;
    const Source& source_;
    const LanguageTraits& traits_;
    NamedValues configuration_;
    std::vector<std::string> options_;
    std::deque<pp::ScannedFile> scanned_;
    Hasher identity_;
};

}  // namespace

struct ProgramMaker::Analysis {
    Analysis(const Job& given, std::stop_token stop) : job(given), generators(given, std::move(stop)) {}

    const pp::Library& library_for(Language language) {
        const bool is_c_like = traits_of(language).syntax.is_c_like;
        const std::lock_guard lock(mutex);
        return libraries.try_emplace(is_c_like, job, is_c_like).first->second;
    }

    const Job& job;
    Generators generators;
    std::mutex mutex;
    std::map<bool, pp::Library> libraries;
};

ProgramMaker::ProgramMaker(const Job& job, std::stop_token stop)
    : analysis_(std::make_unique<Analysis>(job, std::move(stop))) {}
ProgramMaker::~ProgramMaker() = default;

Program ProgramMaker::make(Role role, const NamedValues& constants, const NamedValues& configuration,
                           const DeviceModel& device, const std::string& toolchain) const {
    if (analysis_->job.application)
        return application_program(analysis_->job, constants, configuration, device, toolchain);
    ProgramDraft draft(analysis_->job, role, constants, configuration, device);
    const pp::Library& library = analysis_->library_for(draft.program.language);
    draft.write_source(library, analysis_->generators, true);
    draft.add_entries(library);
    draft.seal(toolchain);
    return std::move(draft.program);
}

Program ProgramMaker::stand_alone(const NamedValues& constants, const NamedValues& configuration,
                                  const DeviceModel& device) const {
    ProgramDraft draft(analysis_->job, Role::kernel, constants, configuration, device);
    draft.write_source(analysis_->library_for(draft.program.language), analysis_->generators, false);
    return std::move(draft.program);
}

struct SourceSurveyor::State {
    State(const Job& given, Backend backend, std::stop_token stop)
        : job(given),
          generators(given, std::move(stop)),
          library(given, traits_of(source_of(given, Role::kernel, backend).language).syntax.is_c_like) {}

    const Job& job;
    Generators generators;
    pp::Library library;
};

SourceSurveyor::SourceSurveyor(const Job& job, Backend backend, std::stop_token stop)
    : state_(std::make_unique<State>(job, backend, std::move(stop))) {}
SourceSurveyor::~SourceSurveyor() = default;

Survey SourceSurveyor::survey(const NamedValues& constants, const NamedValues& configuration,
                              const DeviceModel& device, const std::string& toolchain) const {
    Survey survey;
    ProgramDraft draft(state_->job, Role::kernel, constants, configuration, device);
    draft.write_source(state_->library, state_->generators, true, &survey);
    draft.seal(toolchain);
    survey.marked = std::move(draft.program);
    return survey;
}

std::set<std::string> SourceSurveyor::words() const {
    const Job& job = state_->job;
    const auto lists = [](const Code& code, const std::string& path) {
        return std::ranges::any_of(
            code.sources, [&](const Source& source) { return std::ranges::count(source.files, path) > 0; });
    };
    std::set<std::string> words;
    for (const auto& [path, file] : state_->library.files) {
        const bool checks = lists(job.verify.reference.value_or(Code{}), path) ||
                            lists(job.verify.verifier.value_or(Code{}), path);
        if (!checks || lists(job.kernel, path)) words.insert(file.words.begin(), file.words.end());
    }
    return words;
}

const Code& code_of(const Job& job, Role role) {
    if (role == Role::kernel) return job.kernel;
    const std::optional<Code>& code = role == Role::reference ? job.verify.reference : job.verify.verifier;
    if (!code) throw std::logic_error("the job has no code for this role");
    return *code;
}

const Source& source_of(const Job& job, Role role, Backend backend) {
    const Code& code = code_of(job, role);
    const Source* source = code.source_for(backend);
    if (source == nullptr && role != Role::kernel) source = code.source_for(cpu_backend());
    if (source != nullptr) return *source;
    const char* owner = role == Role::kernel ? "kernel" : role == Role::reference ? "reference" : "verifier";
    fail_at({job.path}, fmt::format("the {} has no source for the {} backend", owner, name_of(backend)));
}

}  // namespace tutti::detail
