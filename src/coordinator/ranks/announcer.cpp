#include "coordinator/ranks/announcer.h"

namespace tutti::detail {
namespace {

std::optional<SetBaseline> baseline_message(const CampaignRun& campaign) {
    if (const auto outside = campaign.baseline_outside_space())
        return SetBaseline{campaign.id(), *outside, true};
    const std::optional<Index> candidate = campaign.baseline().candidate();
    if (!candidate) return std::nullopt;
    return SetBaseline{campaign.id(), campaign.point(*candidate), campaign.baseline().is_confirmed()};
}

}  // namespace

void Announcer::send(Rank rank, const CampaignRun& campaign, ToWorker message) {
    if (informed_[campaign.id()].insert(rank).second) {
        const CampaignRecord& record = campaign.record();
        transport_.send(rank, OpenCampaign{record.id, record.constants, record.model});
        if (const auto baseline = baseline_message(campaign)) transport_.send(rank, *baseline);
    }
    transport_.send(rank, std::move(message));
}

void Announcer::update_baseline(CampaignRun& campaign, double now) {
    const auto message = campaign.update_baseline() ? baseline_message(campaign) : std::nullopt;
    if (!message) return;
    for (const Rank rank : informed_[campaign.id()]) transport_.send(rank, *message);
    if (!message->confirmed) broker_.hurry(campaign.id(), message->point, now);
}

}  // namespace tutti::detail
