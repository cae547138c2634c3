#include "report/export/stored_job.h"

#include <algorithm>

#include "job/load.h"
#include "job/sections.h"
#include "program/prepare.h"
#include "program/restructure.h"
#include "program/tuner_macros.h"
#include "report/analysis/campaigns.h"

namespace tutti::detail {
namespace {

/// The constants that --set has changed for all campaigns.
NamedValues changed_constants(const Job& job, const Results& results) {
    NamedValues changed;
    for (const Parameter& constant : job.constants) {
        const Value* first = find_value(results.campaigns.front().info.constants, constant.name);
        if (first == nullptr || constant.values.size() > 1 || *first == constant.values.front()) continue;
        const auto agrees = [&](const Campaign& campaign) {
            const Value* value = find_value(campaign.info.constants, constant.name);
            return value != nullptr && *value == *first;
        };
        if (std::ranges::all_of(results.campaigns, agrees)) changed.emplace_back(constant.name, *first);
    }
    return changed;
}

bool obeys(const CampaignRecord& campaign, const std::string& name, const Expression& formula) {
    const Value* value = find_value(campaign.constants, name);
    try {
        return value != nullptr && same_value(*value, evaluate(formula, Scope().add(campaign.constants)));
    } catch (const InputError&) {
        return false;  // It gives a list.
    }
}

void find_formulas(Job& job, const Results& results) {
    job.derived_constants.clear();
    const Node root = document_of(job);
    const Node* constants = root.find("constants");
    if (constants == nullptr) return;
    for (const Node& entry : constants->entries()) {
        if (!entry.holds<std::string>() || names_in(entry.expression()).empty()) continue;
        const auto obeys_it = [&](const Campaign& it) {
            return obeys(it.info, entry.key, entry.expression());
        };
        if (std::ranges::all_of(results.campaigns, obeys_it))
            job.derived_constants.emplace_back(entry.key, entry.expression());
    }
}

void require_same_launch(const Job& job, const JobRecord& record) {
    for (const auto& part : fingerprint(job)) {
        if (part.first == "the kernel's launch" && std::ranges::count(record.fingerprint, part) == 0)
            throw InputError("the stored job no longer gives the launch that was timed");
    }
}

}  // namespace

Job stored_job(const Results& results) {
    const JobRecord& record = results.job;
    if (record.text.empty() || results.campaigns.empty() || is_recorded(results.campaigns.front().info))
        throw InputError("the results were imported or replayed, and hold no job");
    const WarningScope said_while_tuning({});
    const Job text{.path = record.path, .folder = folder_of(record.path), .text = record.text};
    Job job = read_job(text, {});
    if (const NamedValues changed = changed_constants(job, results); !changed.empty())
        job = read_job(text, changed);
    for (const auto& [path, source] : record.sources) {
        // Restructuring writes this file again, and would avoid the names in it.
        if (!job.restructure.any() || path.find(".restructured.") == std::string::npos)
            job.files[path] = source;
    }
    restructure(job);
    job.kernel_tuner_macros = !tuner_macro_names(job).empty();
    if (!job.application) require_same_launch(job, record);
    find_formulas(job, results);
    return job;
}

std::string compiler_of(const CampaignRecord& campaign, Language language) {
    for (const CompilerTraits& compiler : traits_of(language).compilers) {
        if (campaign.compiler.starts_with(compiler.title)) return compiler.name;
    }
    return "";
}

std::optional<TimedProgram> program_of(const Results& results, const Job& job, const CampaignRecord& campaign,
                                       const NamedValues& configuration) {
    if (std::optional<TimedProgram> stored = stored_program(results, campaign, configuration)) return stored;
    const DeviceModel& model = campaign.model;
    if (job.application || !source_of(job, Role::kernel, model.backend).generator.empty())
        return std::nullopt;
    Job as_compiled = job;
    for (Source& source : as_compiled.kernel.sources) {
        if (const std::string name = compiler_of(campaign, source.language); !name.empty())
            source.compiler = name;
    }
    std::string toolchain;
    for (const DeviceRecord& device : results.devices) {
        if (device.info.model.backend == model.backend && device.info.model.name == model.name)
            toolchain = device.info.toolchain;
    }
    Program program =
        program_to_ship(ProgramMaker(as_compiled), job, campaign.constants, configuration, model, toolchain);
    if (!program.fault.empty()) return std::nullopt;
    return TimedProgram{std::move(program)};
}

}  // namespace tutti::detail
