#include "coordinator/scheduling/campaign_chooser.h"

#include <algorithm>
#include <tuple>

namespace tutti::detail {
namespace {

/// A device waits this long for a strategy before it turns to another campaign.
constexpr double patience_with_strategy = 1;
/// With no more than this many trials left, a device starts on its next campaign.
constexpr std::size_t last_few_trials = 2;
/// A campaign gets its part of the time in at most about this many stays, since each change costs time.
constexpr double most_stays_per_campaign = 10;

bool has_trials_to_give(const CampaignRun& campaign) {
    return campaign.search().has_work() && !campaign.search().is_over();
}

}  // namespace

CampaignChooser::CampaignChooser(double deadline, const Fleet& fleet, CampaignRuns& campaigns)
    : deadline_(deadline), fleet_(fleet), campaigns_(campaigns), stays_(fleet.devices().size()) {
    for (const auto& [id, campaign] : campaigns) shares_[id] = {};
}

bool CampaignChooser::choose(DeviceIndex device, std::size_t trials_held, double now) {
    Stay& stay = stays_[device];
    if (!fleet_.device(device).is_usable()) {
        if (stay.campaign != nullptr) --shares_.at(stay.campaign->id()).devices;
        stay.campaign = nullptr;
        return false;
    }
    if (trials_held > 0) stay.last_busy = now;
    if (should_go_on(stay, trials_held, now)) return false;

    CampaignRun* next = neediest_campaign(device, now);
    const bool has_nowhere_to_go = next == nullptr || (next == stay.campaign && now < stay.until);
    if (has_nowhere_to_go) return false;
    join(device, *next, now);
    return true;
}

bool CampaignChooser::should_go_on(const Stay& stay, std::size_t trials_held, double now) {
    if (stay.campaign == nullptr || now >= stay.until) return false;
    // It leaves just before its last results, so that the next campaign's programs are compiled meanwhile.
    if (!has_trials_to_give(*stay.campaign)) return trials_held > last_few_trials;
    const bool is_kept_waiting =
        stay.campaign->search().is_waiting() && now - stay.last_busy > patience_with_strategy;
    return !is_kept_waiting;
}

std::vector<CampaignRun*> CampaignChooser::campaigns_with_work(std::size_t model) const {
    std::vector<CampaignRun*> found;
    for (auto& [id, campaign] : campaigns_) {
        if (campaign.model() == model && has_trials_to_give(campaign)) found.push_back(&campaign);
    }
    return found;
}

bool CampaignChooser::must_take_turns(std::size_t model, std::size_t campaigns) const {
    return deadline_ != never && campaigns > fleet_.models()[model].usable;
}

/// For a device that should not go on as it is. Null if no campaign of its model has work.
CampaignRun* CampaignChooser::neediest_campaign(DeviceIndex device, double now) const {
    const Stay& stay = stays_[device];
    const std::size_t model = fleet_.device(device).model;
    const std::vector<CampaignRun*> candidates = campaigns_with_work(model);
    if (candidates.empty()) return nullptr;

    const bool takes_turns = must_take_turns(model, candidates.size());
    // The lowest wins, and an earlier element outweighs a later one.
    const auto what_it_has = [&](const CampaignRun* campaign) {
        const Share& share = shares_.at(campaign->id());
        const bool is_own = campaign == stay.campaign;
        const bool keeps_this_device_waiting = is_own && now < stay.until;
        const double seconds_had = takes_turns ? share.seconds : 0;
        const std::size_t other_devices = share.devices - (is_own ? 1 : 0);
        return std::tuple(keeps_this_device_waiting, seconds_had, other_devices);
    };
    return std::ranges::min(candidates, {}, what_it_has);
}

void CampaignChooser::join(DeviceIndex device, CampaignRun& campaign, double now) {
    Stay& stay = stays_[device];
    if (stay.campaign != nullptr) {
        Share& old_share = shares_.at(stay.campaign->id());
        --old_share.devices;
        // It was promised the time up to `until`, and has had the time up to now.
        if (stay.until != never) old_share.seconds -= stay.until - now;
    }
    const double seconds = fair_stay_seconds(campaign, now);
    stay = {.campaign = &campaign, .until = now + seconds, .last_busy = now};
    Share& share = shares_.at(campaign.id());
    ++share.devices;
    if (seconds != never) share.seconds += seconds;
}

/// As long as brings the campaign up to an equal part of all the time that its model's devices have.
double CampaignChooser::fair_stay_seconds(const CampaignRun& campaign, double now) const {
    if (deadline_ == never) return never;
    const std::vector<CampaignRun*> rivals = campaigns_with_work(campaign.model());
    if (!must_take_turns(campaign.model(), rivals.size())) return never;

    double all_seconds = 0;
    for (const CampaignRun* rival : rivals) all_seconds += shares_.at(rival->id()).seconds;
    for (const DeviceIndex device : fleet_.models()[campaign.model()].devices) {
        all_seconds += unpromised_seconds(device, now);
    }
    const auto count = static_cast<double>(rivals.size());
    const double owed = all_seconds / count - shares_.at(campaign.id()).seconds;
    const double shortest = deadline_ / count / most_stays_per_campaign;
    return std::min(std::max(owed, shortest), deadline_ - now);
}

double CampaignChooser::unpromised_seconds(DeviceIndex device, double now) const {
    if (!fleet_.device(device).is_usable()) return 0;
    const Stay& stay = stays_[device];
    const bool is_promised =
        stay.until != never && stay.campaign != nullptr && has_trials_to_give(*stay.campaign);
    return deadline_ - (is_promised ? std::max(now, stay.until) : now);
}

}  // namespace tutti::detail
