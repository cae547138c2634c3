#include "store/extras.h"

namespace tutti::detail {

CampaignExtras::CampaignExtras(const Campaign& campaign) : names_(extra_names(campaign)) {
    if (names_.empty() || campaign.leaders.entries.empty()) return;
    for (const Trial& entry : campaign.leaders.entries)
        finalists_[entry.point].push_back(&entry.measurement.extras);
    for (const Trial& trial : campaign.trials) {
        if (trial.measurement.extras.empty()) continue;
        const auto finalist = finalists_.find(trial.point);
        if (finalist != finalists_.end()) finalist->second.push_back(&trial.measurement.extras);
    }
}

const Value* CampaignExtras::find(const Trial& trial, const std::string& name) const {
    if (const Value* own = find_value(trial.measurement.extras, name)) return own;
    const auto finalist = finalists_.find(trial.point);
    if (finalist == finalists_.end()) return nullptr;
    for (const NamedValues* extras : finalist->second) {
        if (const Value* value = find_value(*extras, name)) return value;
    }
    return nullptr;
}

NamedValues CampaignExtras::of(const Trial& trial) const {
    NamedValues values;
    for (const std::string& name : names_) {
        if (const Value* value = find(trial, name)) values.emplace_back(name, *value);
    }
    return values;
}

}  // namespace tutti::detail
