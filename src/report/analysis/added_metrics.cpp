#include "report/analysis/added_metrics.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/analysis/selection.h"
#include "report/text.h"

namespace tutti::detail {
namespace {

void check_metric_name(const CampaignRecord& campaign, const std::string& name) {
    const char* owner = nullptr;
    if (std::ranges::count(campaign.parameters, name, &Parameter::name) > 0) owner = "a parameter";
    if (find_value(campaign.constants, name) != nullptr) owner = "a constant";
    // The finalists were chosen by the objective's own formula.
    if (std::ranges::count(campaign.objectives, name, &Objective::name) > 0)
        owner = "an objective of the job";
    if (name == "status" || measured_quantity({}, name)) owner = "a measured quantity";
    if (owner != nullptr)
        throw InputError(fmt::format("--metric: '{}' is {}; choose another name", name, owner));
}

/// `first_failure` is set where the formula first raises.
void add_metric(Campaign& campaign, const std::string& name, const Expression& formula,
                const std::vector<std::string>& extras, std::string& first_failure) {
    check_metric_name(campaign.info, name);
    const TrialNumber in_search = trial_number(campaign, formula, extras, Times::corrected);
    const TrialNumber in_final = trial_number(campaign, formula, extras, Times::as_measured);
    std::vector<std::string>& names = campaign.info.metrics;
    const std::size_t place = std::ranges::find(names, name) - names.begin();
    const auto fill = [&](std::vector<Trial>& trials, const TrialNumber& value_of) {
        for (Trial& trial : trials) {
            double value = not_measured;
            try {
                if (trial.measurement.status == Status::ok) value = value_of(trial);
            } catch (const InputError& error) {
                if (first_failure.empty()) first_failure = error.what();
            }
            trial.metrics.resize(std::max(trial.metrics.size(), place + 1), not_measured);
            trial.metrics[place] = value;
        }
    };
    fill(campaign.trials, in_search);
    fill(campaign.leaders.entries, in_final);
    fill(campaign.portability.entries, in_final);
    if (place == names.size()) names.push_back(name);
}

}  // namespace

bool defines_a_metric(const Results& results, const std::string& text) {
    const auto has_it = [&](const Campaign& one) { return std::ranges::count(one.info.metrics, text) > 0; };
    return text.find('=') != std::string::npos && std::ranges::none_of(results.campaigns, has_it);
}

std::string defined_name(const std::string& definition) {
    const std::size_t equals = definition.find('=');
    std::string name = trimmed(definition.substr(0, equals));
    if (equals == std::string::npos || name.empty() || name != printable(name) ||
        trimmed(definition.substr(equals + 1)).empty()) {
        throw InputError(fmt::format("--metric takes NAME=EXPRESSION, not '{}'", printable(definition)));
    }
    return name;
}

Results with_metrics(Results results, const std::vector<std::string>& definitions) {
    for (const std::string& definition : definitions) {
        const std::string name = defined_name(definition);
        const Expression formula{trimmed(definition.substr(definition.find('=') + 1)), {"--metric"}};
        const std::vector<std::string> extras = extra_names(all_campaigns(results));
        std::string first_failure;
        for (Campaign& campaign : results.campaigns)
            add_metric(campaign, name, formula, extras, first_failure);
        if (!first_failure.empty())
            warn(fmt::format("metric {} is left empty where it fails: {}", name, first_failure));
    }
    return results;
}

}  // namespace tutti::detail
