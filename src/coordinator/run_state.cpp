#include "coordinator/run_state.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti {
namespace {

std::optional<SetBaseline> baseline_message(const CampaignRun& campaign) {
    const auto candidate = campaign.baseline.candidate();
    if (!candidate) return std::nullopt;
    return SetBaseline{campaign.id(), campaign.problem.space.point(*candidate),
                       campaign.baseline.is_confirmed()};
}

}  // namespace

RunState::RunState(const Plan& run_plan, Transport& run_transport, Store& run_store,
                   const std::vector<Hello>& hellos, const Binding& binding, double clock)
    : plan(run_plan),
      transport(run_transport),
      store(run_store),
      now(clock),
      fleet(plan, hellos, binding, store.results(), clock),
      leases(transport, fleet),
      broker([this](Rank builder, Build build) {
          brief(builder, campaigns.at(build.program.campaign));
          transport.send(builder, std::move(build));
      }) {
    for (Rank rank = 0; rank < std::ssize(hellos); ++rank) {
        broker.add_builder(rank, hellos[rank].toolchains, binding.ranks[rank].compile_slots);
    }
    add_campaigns();
    for (auto& [id, campaign] : campaigns) campaign.begin(campaigns.size() == 1);
}

void RunState::add_campaigns() {
    const std::vector<Campaign>& stored = store.results().campaigns;
    Campaign fresh;
    fresh.info.id = stored.size();
    std::vector<std::string> empty;
    for (std::size_t model = 0; model < fleet.models().size(); ++model) {
        const DeviceModel& device = fleet.models()[model].model;
        for (Problem& problem : plan.problems(plan.job, device)) {
            if (problem.space.size() == 0) {
                empty.push_back(fmt::format(
                    "the space is empty: no configuration passes the restrictions and the launch limits of "
                    "{}{}",
                    device.name,
                    plan.job.listed_constants.empty() ? "" : " with " + to_text(problem.constants)));
                continue;
            }
            const auto known = std::ranges::find_if(stored, [&](const Campaign& campaign) {
                return same_model(campaign.info.model, device) &&
                       same_values(campaign.info.constants, problem.constants);
            });
            const Campaign& start = known == stored.end() ? fresh : *known;
            campaigns.try_emplace(start.info.id, plan, fleet, model, std::move(problem), start,
                                  warned_metrics);
            if (known == stored.end()) ++fresh.info.id;
        }
    }
    if (campaigns.empty()) fail_at({plan.job.path}, empty.at(0));
    for (const std::string& text : empty) plan.warn(text);
}

void RunState::brief(Rank rank, CampaignRun& campaign) {
    if (!campaign.briefed.insert(rank).second) return;
    transport.send(rank, OpenCampaign{campaign.id(), campaign.record.constants, campaign.record.model});
    if (const auto message = baseline_message(campaign)) transport.send(rank, *message);
}

void RunState::update_baseline(CampaignRun& campaign) {
    if (plan.is_replay || !campaign.baseline.update(campaign.search)) return;
    const auto message = baseline_message(campaign);
    if (!message) return;
    for (const Rank rank : campaign.briefed) transport.send(rank, *message);
    if (!message->confirmed) broker.hurry(campaign.id(), message->point, now);

    const Point stored = campaign.points.to_stored(message->point);
    if ((message->confirmed || campaign.baseline.is_fixed()) && stored != campaign.record.baseline) {
        campaign.record.baseline = stored;
        store.append(campaign.record);
    }
}

void RunState::grant(SeatId seat, CampaignRun& campaign, std::vector<Leases::Held> tasks) {
    if (tasks.empty()) return;
    brief(fleet.seat(seat).rank, campaign);
    for (Leases::Held& held : tasks) held.task.campaign = campaign.id();
    leases.grant(seat, std::move(tasks));
}

bool RunState::is_time_up() const { return now >= plan.job.search.time_limit.value_or(never); }

}  // namespace tutti
