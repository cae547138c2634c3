#include "coordinator/campaign/campaign_runs.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::detail {
namespace {

const Campaign* find_stored_campaign(const Results& stored, const DeviceModel& model,
                                     const NamedValues& constants) {
    for (const Campaign& campaign : stored.campaigns) {
        if (same_model(campaign.info.model, model) && same_values(campaign.info.constants, constants)) {
            return &campaign;
        }
    }
    return nullptr;
}

std::string empty_space_text(const Job& job, const DeviceModel& model, const Problem& problem) {
    return fmt::format(
        "the space is empty: no configuration passes the restrictions and the launch limits of {}{}",
        model.name, job.listed_constants.empty() ? "" : " with " + to_text(problem.constants));
}

}  // namespace

CampaignRuns prepare_campaigns(const Plan& plan, const Fleet& fleet, Store& store,
                               std::set<std::string>& warned_metrics) {
    CampaignRuns campaigns;
    Campaign fresh;
    fresh.info.id = store.results().campaigns.size();
    std::vector<std::string> empty_spaces;
    for (std::size_t position = 0; position < fleet.models().size(); ++position) {
        const DeviceModel& model = fleet.models()[position].model;
        for (Problem& problem : plan.problems(plan.job, model)) {
            if (problem.space.size() == 0) {
                empty_spaces.push_back(empty_space_text(plan.job, model, problem));
                continue;
            }
            const Campaign* known = find_stored_campaign(store.results(), model, problem.constants);
            const Campaign& earlier = known != nullptr ? *known : fresh;
            campaigns.try_emplace(earlier.info.id, plan, store, fleet, position, std::move(problem), earlier,
                                  warned_metrics);
            if (known == nullptr) ++fresh.info.id;
        }
    }
    if (campaigns.empty()) fail_at({plan.job.path}, empty_spaces.at(0));
    for (const std::string& text : empty_spaces) warn(text);
    for (auto& [id, campaign] : campaigns) campaign.begin(campaigns.size() == 1);
    return campaigns;
}

bool is_any_searching(const CampaignRuns& campaigns) {
    return std::ranges::any_of(campaigns, [](const auto& entry) { return entry.second.is_searching(); });
}

}  // namespace tutti::detail
