#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/command.h"
#include "cli/offline.h"
#include "cli/selection_options.h"
#include "evaluation/launch_plan.h"
#include "job/array_form.h"
#include "job/assignments.h"
#include "job/load.h"
#include "job/problem.h"
#include "program/application.h"
#include "program/prepare.h"
#include "report/analysis/bars.h"
#include "report/output.h"
#include "store/store.h"

namespace tutti::detail {
namespace {

struct SourceOptions {
    std::string job;
    std::vector<std::string> assignments;
    std::string results;
    std::string backend;
    std::string architecture;
    Selection selection;
};

struct SourceChoice {
    DeviceModel device;
    NamedValues constants;
    NamedValues configuration;
};

SourceChoice source_of_baseline(const Job& job, const SourceOptions& given) {
    const Selection& selection = given.selection;
    if (!selection.devices.empty() || !selection.problem.empty() || selection.campaign) {
        throw InputError("--device, --problem and --campaign need --results");
    }
    SourceChoice choice{offline_device(chosen_backends(job, given.backend).front(), given.architecture),
                        problems_of(job).front(), job.baseline};
    if (job.baseline.empty()) {
        choice.configuration =
            values_at(job.parameters, usable_space(job, choice.constants, choice.device).point(0));
    }
    return choice;
}

SourceChoice source_of_winner(const Job& job, const SourceOptions& given, const NamedValues& assignments) {
    if (!given.architecture.empty())
        throw InputError("--arch cannot go with --results, which name the device");
    const Results results = load_for_ranking(given.results);
    const std::vector<Backend> backends = chosen_backends(job, given.backend);
    Campaigns campaigns = select_campaigns(results, given.selection);
    std::erase_if(campaigns, [&](const Campaign* it) {
        return std::ranges::count(backends, it->info.model.backend) == 0;
    });
    if (campaigns.empty()) fail_at({given.results}, "has no campaign for the job's backend");
    if (campaigns.size() > 1) {
        fail_at({given.results},
                "choose a campaign with --device, --problem or --campaign:\n" + campaign_list(campaigns));
    }
    const CampaignRecord& campaign = campaigns.front()->info;
    const Ranking ranking = rank(*campaigns.front());
    if (ranking.winner() == nullptr)
        throw std::runtime_error(fmt::format("{} has no valid configuration", title_of(campaign)));
    SourceChoice choice{campaign.model, problems_of(job).front()};
    for (const auto& [name, value] : campaign.constants) set_value(choice.constants, name, value);
    NamedValues pinned = problems_of(job).front();
    std::erase_if(pinned,
                  [&](const auto& constant) { return find_value(assignments, constant.first) == nullptr; });
    choice.constants = changed_problem(job, choice.constants, pinned);
    const NamedValues winner = values_at(campaign.parameters, ranking.winner()->trial->point);
    for (const Parameter& parameter : job.parameters) {
        const Value* value = find_value(winner, parameter.name);
        if (value == nullptr)
            fail_at({given.results}, fmt::format("has no parameter '{}', which the job has", parameter.name));
        choice.configuration.emplace_back(parameter.name, *value);
    }
    if (results.job.fingerprint != fingerprint(job))
        warn(fmt::format("the job has changed since {} was measured", given.results));
    return choice;
}

/// A scalar that depends on `step` is shown with its value.
std::string source_argument_text(const Argument& argument, const Scope& scope) {
    const auto uses_step = [](const Expression& lane) {
        return std::ranges::count(names_in(lane), "step") > 0;
    };
    if (std::ranges::none_of(argument.value, uses_step)) return argument.name;
    std::string lanes;
    for (const Expression& lane : argument.value)
        lanes += (lanes.empty() ? "" : ", ") + to_text(evaluate(lane, scope));
    return argument.name + " = " + (argument.lanes > 1 ? "{" + lanes + "}" : lanes);
}

std::vector<std::string> source_launch_lines(const Job& job, const Program& program, Scope scope) {
    std::map<std::string, const Argument*> passed_as;
    for (const Argument& argument : job.arguments) passed_as[argument.name] = &argument;
    std::vector<std::int64_t> steps(job.kernel.stages.size());
    Module unloaded;
    std::vector<std::string> lines;
    for (const Launch& launch : plan_launches(job, job.kernel, program.language, scope, unloaded,
                                              std::vector<Buffer*>(job.arguments.size()))) {
        scope.values["step"] = steps.at(launch.entry)++;
        std::string line = program.functions.at(launch.entry) + "(";
        for (const LaunchArgument& argument : launch.arguments)
            line +=
                (line.ends_with('(') ? "" : ", ") + source_argument_text(*passed_as.at(argument.name), scope);
        line += ")";
        if (const auto& pair = job.kernel.stages[launch.entry].swap; !pair.empty()) {
            std::swap(passed_as.at(job.arguments[pair[0]].name), passed_as.at(job.arguments[pair[1]].name));
        }
        const auto& grid = launch.grid;
        const auto& block = launch.block;
        if (traits_of(program.language).python) {
            line += fmt::format(", grid {} x {} x {} programs", grid[0], grid[1], grid[2]);
        } else if (!is_host_code(program.language)) {
            line += fmt::format(", grid {} x {} x {} blocks, block {} x {} x {} threads", grid[0], grid[1],
                                grid[2], block[0], block[1], block[2]);
        }
        if (const auto& cluster = launch.cluster; cluster[0] * cluster[1] * cluster[2] > 1)
            line += fmt::format(", cluster {} x {} x {} blocks", cluster[0], cluster[1], cluster[2]);
        if (launch.cooperative) line += ", cooperative";
        if (launch.carveout >= 0) line += fmt::format(", carve-out {}%", launch.carveout);
        if (launch.shared_bytes > 0)
            line += fmt::format(", {} bytes of dynamic shared memory", launch.shared_bytes);
        lines.push_back("Launch: " + line);
    }
    return lines;
}

/// A job of formulas does not list these itself.
std::vector<std::string> source_scratch_lines(const Job& job, const Scope& scope) {
    std::vector<std::string> lines;
    for (std::uint32_t k = 0; k < job.arguments.size(); ++k) {
        const Argument& argument = job.arguments[k];
        const auto is_given_it = [&](const Stage& stage) {
            return std::ranges::count(stage.arguments, k) > 0 &&
                   (stage.repeat.empty() || evaluate_truth(stage.repeat, scope));
        };
        if (argument.access != Access::scratch || std::ranges::none_of(job.kernel.stages, is_given_it))
            continue;
        lines.push_back(fmt::format("Scratch: {}, {} x {}", argument.name,
                                    form_of(job, argument, scope).items(), name_of(argument.type)));
    }
    return lines;
}

/// Nothing in the text can end the comment or carry it over to the next line.
std::string source_comment(std::string text, Language language) {
    std::ranges::replace_if(
        text, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    for (std::size_t at = 0; (at = text.find("/*", at)) != std::string::npos;) text.insert(at + 1, " ");
    text.erase(text.find_last_not_of(" \t") + 1);
    if (text.ends_with('\\') || text.ends_with("?/")) text += " .";
    return fmt::format("{} {}\n", traits_of(language).syntax.comment, text);
}

/// What to type in a folder that holds the application's files.
std::string application_commands(const Job& job, const Application& application, const SourceChoice& choice) {
    Scope scope = application_scope(job, choice.constants, choice.configuration, choice.device);
    scope.values["device.ordinal"] = std::int64_t{0};
    std::string text =
        source_comment("Configuration: " + to_text(choice.configuration), application_language());
    for (const CommandTemplate& command : application.build) {
        text += command_line_text(filled_command(command, scope),
                                  filled_variables(application.build_environment, scope)) +
                "\n";
    }
    text += command_line_text(filled_command(application.run, scope),
                              filled_variables(application.environment, scope));
    const std::string input = interpolate(application.input, scope);
    return text + (input.empty() ? "" : " < " + command_line_text({input})) + "\n";
}

int run_source(const SourceOptions& given) {
    const NamedValues assignments = parse_assignments(given.assignments);
    const Job job = prepare_job(given.job, assignments);
    const NamedValues parameters = assigned_parameters(job, assignments);
    SourceChoice choice =
        given.results.empty() ? source_of_baseline(job, given) : source_of_winner(job, given, assignments);
    for (const auto& [name, value] : parameters) set_value(choice.configuration, name, value);
    const std::optional<Point> point = find_point(job.parameters, choice.configuration);
    if (!point || !space_of(job, choice.constants, choice.device, LaunchLimits::apply).find(*point)) {
        warn(fmt::format("{} is outside the job's space", to_text(choice.configuration)));
    }

    if (job.application) {
        Output().write(application_commands(job, *job.application, choice));
        return exit_done;
    }
    const Program program =
        ProgramMaker(job).stand_alone(choice.constants, choice.configuration, choice.device);
    if (!program.fault.empty()) throw std::runtime_error(program.fault);
    std::vector<std::string> lines{"Configuration: " + to_text(choice.configuration)};
    if (!choice.constants.empty()) lines.push_back("Problem: " + to_text(choice.constants));
    if (!given.results.empty()) lines.push_back("Tuned on: " + model_text(choice.device));
    if (!program.options.empty()) lines.emplace_back("Options:");
    for (const std::string& option : program.options) lines.back() += " " + option;
    const Scope scope = configuration_scope(choice.constants, choice.device, choice.configuration);
    std::ranges::move(source_launch_lines(job, program, scope), std::back_inserter(lines));
    if (job.compute) std::ranges::move(source_scratch_lines(job, scope), std::back_inserter(lines));
    std::string text;
    for (const std::string& line : lines) text += source_comment(line, program.language);
    Output().write(text + "\n" + program.source);
    return exit_done;
}

Command::Action declare_source(Options& options) {
    const auto given = std::make_shared<SourceOptions>();
    options.require("job", &given->job, "The job file");
    options.add("--set", &given->assignments,
                "A parameter or constant, as NAME=VALUE; the others are the baseline's or the winner's");
    options.add("--results", &given->results, "Take the winner in this results file");
    options.add("--backend", &given->backend, backend_choices() + "; by default the job's first");
    options.add("--arch", &given->architecture,
                fmt::format("The {} architecture that expressions see; by default {}",
                            titles_with_architectures(), default_architectures()));
    add_selection_options(options, given->selection);
    return [given] { return run_source(*given); };
}

const Command source_command{"source", "Print the stand-alone source of one configuration, or of the winner",
                             "  tutti source blur.toml --set block_size_x=64 --set tile_x=2\n"
                             "  tutti source blur.toml --results blur.h5 --device H100 > blur_tuned.cu",
                             declare_source};

}  // namespace
}  // namespace tutti::detail
