#include "report/export/bundle_export.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/document.h"
#include "job/problem.h"
#include "job/sections.h"
#include "program/tuner_macros.h"
#include "report/export/stored_job.h"
#include "report/text.h"

namespace tutti::detail {
namespace {

/// Such as "-arch={device.architecture}a". It is filled in again for another device, unless it is a macro,
/// which has moved into the source.
bool follows_architecture(const Expression& option, const Job& job) {
    bool does = false;
    for (const Expression& part : interpolated_parts(option)) {
        for (const std::string& name : names_in(part)) {
            const bool is_architecture = name == "device.architecture" || name == "device.compute_capability";
            if (!is_architecture && !lists_name(names_of(job.parameters), name)) return false;
            does = does || is_architecture;
        }
    }
    return does && option.text.find("-D") == std::string::npos;
}

/// The expressions whose values end up in the program.
std::vector<Expression> compiled_in(const Job& job, const Source& source) {
    std::vector<Expression> parts;
    const auto add = [&](const std::vector<Expression>& more) {
        parts.insert(parts.end(), more.begin(), more.end());
    };
    for (const Expression& option : source.options) {
        if (!follows_architecture(option, job)) add(interpolated_parts(option));
    }
    for (const Stage& stage : job.kernel.stages) add(interpolated_parts(stage.function));
    if (job.compute) {
        for (const Parameter& constant : job.constants) parts.push_back({constant.name, {job.path}});
    }
    for (const std::string& macro : tuner_macro_names(job)) {
        if (macro.starts_with("grid")) add(job.kernel.stages.front().problem_size);
        if (macro.starts_with("block")) add(job.kernel.stages.front().block);
    }
    return parts;
}

std::vector<Expression> conditions_of(const ShippedRow& row, const Job& job,
                                      const std::vector<Expression>& compiled) {
    Scope scope = scope_of(row.campaign->constants, row.campaign->model).add(row.parameters);
    const auto can_change = [&](const std::string& name) {
        return scope.values.contains(name) && find_value(row.parameters, name) == nullptr;
    };
    std::vector<Expression> conditions;
    const auto pin = [&](const Expression& part) {
        const char* form = is_identifier(part.text) ? "{} == {}" : "({}) == {}";
        conditions.push_back(
            {fmt::format(fmt::runtime(form), part.text, python_literal(evaluate(part, scope))), part.origin});
    };
    for (const Expression& part : compiled) {
        if (std::ranges::any_of(names_in(part), can_change)) pin(part);
    }
    for (const Expression& restriction : job.restrictions) {
        std::vector<std::string> names = names_in(restriction);
        std::erase_if(names, [&](const std::string& name) { return !can_change(name); });
        if (names.empty()) continue;
        if (evaluate_truth(restriction, scope)) {
            conditions.push_back(restriction);
            continue;
        }
        // It won under other restrictions, as in a merged file, so it is known to fit only where it won.
        for (const std::string& name : names) pin({name, restriction.origin});
    }
    return conditions;
}

std::uint32_t model_position(std::vector<DeviceModel>& models, const DeviceModel& model) {
    for (std::uint32_t k = 0; k < models.size(); ++k) {
        if (models[k].backend == model.backend && models[k].name == model.name) return k;
    }
    models.push_back(model);
    return models.size() - 1;
}

}  // namespace

Bundle bundle_of(const Results& results, const Job& job, const std::vector<ShippedRow>& rows,
                 const BinaryFinder& find_binary) {
    Bundle bundle{results.job.kernel_name, job};
    std::map<Backend, std::vector<Expression>> compiled;
    for (const ShippedRow& row : rows) {
        const CampaignRecord& campaign = *row.campaign;
        const Source& source = source_of(job, Role::kernel, campaign.model.backend);
        const auto [parts, is_new] = compiled.try_emplace(campaign.model.backend);
        if (is_new) parts->second = compiled_in(job, source);
        BundledChoice& choice = bundle.choices.emplace_back(
            BundledChoice{row.kind, model_position(bundle.models, campaign.model), campaign.constants,
                          row.parameters, row.time_ms, conditions_of(row, job, parts->second)});
        std::optional<TimedProgram> timed = program_of(results, job, campaign, row.parameters);
        if (!timed) continue;
        choice.compiler = compiler_of(campaign, source.language);
        if (timed->binary.image.empty() && find_binary) find_binary(*timed, choice);
        choice.program = attach_program(bundle.attachments, *timed);
    }
    for (Source& source : bundle.job.kernel.sources)
        std::erase_if(source.options,
                      [&](const Expression& option) { return !follows_architecture(option, job); });
    return bundle;
}

std::string bundle_file(const Results& results, const Campaigns& campaigns, const BinaryFinder& find_binary) {
    const Job job = stored_job(results);
    const auto is_kernel = [&](const Campaign* campaign) {
        return !job.application &&
               !is_host_code(source_of(job, Role::kernel, campaign->info.model.backend).language);
    };
    if (std::ranges::none_of(campaigns, is_kernel))
        throw InputError("a bundle holds kernels, and these results are of host code; use --format header");
    for (const Source& source : job.kernel.sources) {
        const LanguageTraits& traits = traits_of(source.language);
        if (traits.python) {
            throw InputError(
                fmt::format("a bundle cannot hold a {0} kernel; give its winner's parameters to {0}, as "
                            "`tutti best` shows them",
                            traits.title));
        }
    }
    Campaigns kernels;
    for (const Campaign* campaign : campaigns) {
        if (is_kernel(campaign)) {
            kernels.push_back(campaign);
        } else {
            warn(printable(title_of(campaign->info)) + " is host code and is left out");
        }
    }
    const std::vector<ShippedRow> rows = shipped_rows(kernels);
    Bundle bundle = bundle_of(results, job, rows, find_binary);
    for (std::size_t k = 0; k < rows.size(); ++k) {
        if (rows[k].kind != BundledChoice::Kind::winner) continue;
        const std::string title = printable(title_of(*rows[k].campaign));
        if (bundle.choices[k].program.empty()) {
            throw InputError(title +
                             ": the results lack the source that the generator made; let the job finish, "
                             "or tune it again with --overwrite");
        }
        const TimedProgram timed = attached_program(bundle.attachments, bundle.choices[k].program);
        if (timed.binary.image.empty()) {
            warn(title + ": the timed binary is gone, so the application will compile the same source once");
        } else if (timed.is_rebuilt) {
            warn(title + ": the timed binary is gone, and was made again with the same compiler");
        }
    }
    // The portable choice of merged results was never audited, so a generator's source for it is not kept.
    std::erase_if(bundle.choices, [](const BundledChoice& choice) { return choice.program.empty(); });
    return encode_bundle(bundle);
}

}  // namespace tutti::detail
