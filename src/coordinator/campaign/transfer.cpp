#include "coordinator/campaign/transfer.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti {
namespace {

/// Campaigns are numbered from 0, and priors from here.
constexpr std::uint32_t first_prior_source = 1U << 30;

std::vector<Strategy*> listeners(RunState& run, std::uint32_t source) {
    std::vector<Strategy*> strategies;
    for (auto& [id, campaign] : run.campaigns) {
        if (id != source && campaign.search.learns() && campaign.search.can_propose()) {
            strategies.push_back(campaign.search.strategy());
        }
    }
    return strategies;
}

void tell_campaign(RunState& run, const Campaign& campaign, std::uint32_t source) {
    const std::vector<Strategy*> strategies = listeners(run, source);
    if (strategies.empty()) return;
    Objective objective = run.plan.job.search.objectives.front();
    if (!measured_quantity({}, objective.name) &&
        std::ranges::count(campaign.info.metrics, objective.name) == 0) {
        objective = campaign.info.objectives.front();
    }
    for (const Trial& trial : campaign.trials) {
        const double value =
            quantity(campaign.info, trial, objective.name) / (objective.name == "time_ms" ? trial.drift : 1);
        const Cost cost = cost_of(value, objective);
        const bool has_failed = trial.measurement.status != Status::ok;
        if (!has_failed && !cost) continue;
        const NamedValues configuration = values_at(campaign.info.parameters, trial.point);
        for (Strategy* strategy : strategies) {
            strategy->tell_prior(source, configuration, has_failed ? std::nullopt : cost);
        }
    }
}

}  // namespace

void tell_priors(RunState& run) {
    std::uint32_t source = first_prior_source;
    for (const auto& prior : run.plan.priors) {
        for (const Campaign& campaign : prior->campaigns) {
            const auto is_ours = [&](const Parameter& theirs) {
                return std::ranges::count(run.plan.job.parameters, theirs.name, &Parameter::name) > 0;
            };
            if (std::ranges::none_of(campaign.info.parameters, is_ours)) {
                run.plan.warn(fmt::format("the prior from {} shares no parameter with this job",
                                          campaign.info.model.name));
            }
            tell_campaign(run, campaign, source++);
        }
    }
    for (const Campaign& campaign : run.store.results().campaigns)
        tell_campaign(run, campaign, campaign.info.id);
    if (!run.plan.priors.empty() && !run.campaigns.begin()->second.search.learns()) {
        run.plan.warn(
            fmt::format("priors have no effect: strategy {} learns nothing here; use auto with a budget",
                        run.plan.job.search.strategy));
    }
}

void tell_siblings(RunState& run, const CampaignRun& source, Index index, Cost cost) {
    const std::vector<Strategy*> strategies = listeners(run, source.id());
    if (strategies.empty()) return;
    const NamedValues configuration = source.configuration(index);
    for (Strategy* strategy : strategies) strategy->tell_prior(source.id(), configuration, cost);
}

}  // namespace tutti
