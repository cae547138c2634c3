#include "coordinator/campaign/transfer.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::detail {
namespace {

/// Campaigns are numbered from 0, and priors from here.
constexpr std::uint32_t first_prior_source = 1U << 30;

/// The campaigns that can still make use of a result from this source.
std::vector<CampaignRun*> learners(CampaignRuns& campaigns, std::uint32_t source) {
    std::vector<CampaignRun*> found;
    for (auto& [id, campaign] : campaigns) {
        const Search& search = campaign.search();
        if (id != source && search.learns() && search.can_propose()) found.push_back(&campaign);
    }
    return found;
}

/// The job's objective if the campaign has values of it, and else the campaign's own.
const Objective& objective_for_prior(const Job& job, const Campaign& prior) {
    const Objective& wanted = job.search.objectives.front();
    const bool is_there = measured_quantity({}, wanted.name) ||
                          std::ranges::count(prior.info.metrics, wanted.name) > 0 ||
                          std::ranges::count(extra_names(prior.trials), wanted.name) > 0;
    return is_there ? wanted : prior.info.objectives.front();
}

void tell_all_rows(const Job& job, const Campaign& prior, std::uint32_t source, CampaignRuns& campaigns) {
    const std::vector<CampaignRun*> listeners = learners(campaigns, source);
    if (listeners.empty()) return;
    const Objective& objective = objective_for_prior(job, prior);
    for (const Trial& trial : prior.trials) {
        Cost cost;
        if (trial.measurement.status == Status::ok) {
            const double slowness = objective.name == "time_ms" ? trial.drift : 1;
            cost = cost_of(quantity(prior.info, trial, objective.name) / slowness, objective);
            if (!cost) continue;  // Without a cost it would be taken for a failure.
        }
        const NamedValues configuration = values_at(prior.info.parameters, trial.point);
        for (CampaignRun* listener : listeners) listener->tell_prior(source, configuration, cost);
    }
}

bool shares_a_parameter(const Job& job, const CampaignRecord& prior) {
    return std::ranges::any_of(prior.parameters, [&](const Parameter& theirs) {
        return std::ranges::count(job.parameters, theirs.name, &Parameter::name) > 0;
    });
}

}  // namespace

void tell_priors(const Plan& plan, const Results& stored, CampaignRuns& campaigns) {
    std::uint32_t source = first_prior_source;
    for (const auto& results : plan.priors) {
        for (const Campaign& prior : results->campaigns) {
            if (!shares_a_parameter(plan.job, prior.info)) {
                warn(fmt::format("the prior from {} shares no parameter with this job",
                                 prior.info.model.name));
            }
            tell_all_rows(plan.job, prior, source++, campaigns);
        }
    }
    for (const Campaign& campaign : stored.campaigns) {
        tell_all_rows(plan.job, campaign, campaign.info.id, campaigns);
    }
    if (!plan.priors.empty() && !campaigns.begin()->second.search().learns()) {
        warn(fmt::format("priors have no effect: strategy {} learns nothing here; use auto with a budget",
                         plan.job.search.strategy));
    }
}

void tell_other_campaigns(CampaignRuns& campaigns, const CampaignRun& source, Index index, Cost cost) {
    const std::vector<CampaignRun*> listeners = learners(campaigns, source.id());
    if (listeners.empty()) return;
    const NamedValues configuration = source.configuration(index);
    for (CampaignRun* listener : listeners) listener->tell_prior(source.id(), configuration, cost);
}

}  // namespace tutti::detail
