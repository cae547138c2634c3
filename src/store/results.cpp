#include "store/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "store/validate.h"

namespace tutti::detail {
namespace {

void require_known(std::size_t id, std::size_t count, const char* kind) {
    if (id >= count)
        throw InputError(fmt::format("a record refers to {} {}, which does not exist", kind, id));
}

template <class Enum>
void require_at_most(Enum value, Enum last, const char* kind) {
    require_known(static_cast<std::size_t>(value), static_cast<std::size_t>(last) + 1, kind);
}

void check_point(const CampaignRecord& campaign, const Point& point) {
    if (point.size() != campaign.parameters.size()) {
        throw InputError(fmt::format("a configuration has {} values for {} parameters", point.size(),
                                     campaign.parameters.size()));
    }
    for (std::size_t k = 0; k < point.size(); ++k) {
        require_known(point[k], campaign.parameters[k].values.size(), "parameter value");
    }
}

void check_trial(const Results& results, const CampaignRecord& campaign, const Trial& trial) {
    require_known(trial.device, results.devices.size(), "device");
    require_known(static_cast<std::size_t>(trial.measurement.status), status_count, "status");
    require_at_most(trial.measurement.program, ProgramOrigin::cached, "program origin");
    check_point(campaign, trial.point);
    if (!trial.metrics.empty()) require_known(trial.metrics.size() - 1, campaign.metrics.size(), "metric");
}

void check_campaign(const CampaignRecord& campaign) {
    if (!campaign.baseline.empty()) check_point(campaign, campaign.baseline);
    for (const Point& point : campaign.outside) check_point(campaign, point);
}

/// Unlike ==, this holds for a NaN and itself.
bool identical(const Value& a, const Value& b) { return a.index() == b.index() && to_text(a) == to_text(b); }

bool extends(const Parameter& earlier, const Parameter& later) {
    return earlier.name == later.name &&
           std::ranges::mismatch(earlier.values, later.values, identical).in1 == earlier.values.end();
}

void check_extension(const CampaignRecord& earlier, const CampaignRecord& later) {
    if (!std::ranges::equal(earlier.parameters, later.parameters, extends) ||
        std::ranges::mismatch(earlier.metrics, later.metrics).in1 != earlier.metrics.end()) {
        throw InputError(
            fmt::format("a record changes the parameter values or metrics of campaign {}", later.id));
    }
}

/// The element with this id, which may be the next new one.
template <class Element>
Element& slot(std::vector<Element>& elements, std::uint32_t id, const char* kind) {
    require_known(id, elements.size() + 1, kind);
    return id == elements.size() ? elements.emplace_back() : elements[id];
}

struct Applier {
    Results& results;

    Campaign& campaign_of(std::uint32_t id) const {
        require_known(id, results.campaigns.size(), "campaign");
        return results.campaigns[id];
    }
    /// Checks a trial that is about to be stored, and ends the attempts at it.
    Campaign& admit(const Trial& trial) const {
        Campaign& campaign = campaign_of(trial.campaign);
        check_trial(results, campaign.info, trial);
        std::erase_if(campaign.attempts,
                      [&](const Attempt& attempt) { return attempt.point == trial.point; });
        return campaign;
    }
    void operator()(JobRecord& job) const { results.job = std::move(job); }
    void operator()(RunRecord& run) const {
        require_at_most(run.state, RunRecord::State::failed, "run state");
        RunRecord& place = slot(results.runs, run.id, "run");
        place = std::move(run);
    }
    void operator()(DeviceRecord& device) const {
        DeviceRecord& place = slot(results.devices, device.id, "device");
        place = std::move(device);
    }
    void operator()(CampaignRecord& info) const {
        check_campaign(info);
        if (info.id < results.campaigns.size()) check_extension(results.campaigns[info.id].info, info);
        Campaign& campaign = slot(results.campaigns, info.id, "campaign");
        campaign.leaders.campaign = campaign.portability.campaign = info.id;
        campaign.portability.kind = Final::Kind::portability;
        campaign.info = std::move(info);
    }
    void operator()(Trial& trial) const { admit(trial).trials.push_back(std::move(trial)); }
    void operator()(Replacement& later) const {
        Campaign& campaign = admit(later.trial);
        const std::size_t row = campaign.row_finder.find(campaign.trials, later.trial.point);
        if (row == campaign.trials.size()) campaign.trials.emplace_back();
        campaign.trials[row] = std::move(later.trial);
        campaign.leaders.trials_seen = campaign.portability.trials_seen = 0;
    }
    void operator()(Attachment& attachment) const {
        results.attachments[attachment.name] = std::move(attachment.bytes);
    }
    void operator()(Final& round) const {
        Campaign& campaign = campaign_of(round.campaign);
        require_at_most(round.kind, Final::Kind::portability, "kind of final");
        for (Trial& entry : round.entries) {
            entry.campaign = round.campaign;
            check_trial(results, campaign.info, entry);
        }
        Final& place = round.kind == Final::Kind::leaders ? campaign.leaders : campaign.portability;
        place = std::move(round);
    }
    void operator()(DriftSample& sample) const {
        require_known(sample.device, results.devices.size(), "device");
        campaign_of(sample.campaign).drift.push_back(sample);
    }
    void operator()(Attempt& attempt) const {
        Campaign& campaign = campaign_of(attempt.campaign);
        check_point(campaign.info, attempt.point);
        campaign.attempts.push_back(std::move(attempt));
    }
};

std::vector<std::string> extra_names_in(std::initializer_list<const std::vector<Trial>*> tables) {
    std::vector<std::string> names;
    std::unordered_set<std::string_view> seen;
    for (const std::vector<Trial>* trials : tables) {
        for (const Trial& trial : *trials) {
            for (const auto& [name, value] : trial.measurement.extras) {
                if (seen.insert(name).second) names.push_back(name);
            }
        }
    }
    return names;
}

}  // namespace

std::size_t RowFinder::find(const std::vector<Trial>& trials, const Point& point) {
    for (; indexed_ < trials.size(); ++indexed_) rows_[trials[indexed_].point] = indexed_;
    const auto found = rows_.find(point);
    if (found == rows_.end()) return trials.size();
    if (found->second < trials.size() && trials[found->second].point == point) return found->second;
    *this = {};  // The rows have been rearranged since.
    return find(trials, point);
}

void Results::apply(Record record) { std::visit(Applier{*this}, record); }

void validate(const Results& results) {
    for (const Campaign& campaign : results.campaigns) {
        check_campaign(campaign.info);
        for (const auto* trials :
             {&campaign.trials, &campaign.leaders.entries, &campaign.portability.entries}) {
            for (const Trial& trial : *trials) check_trial(results, campaign.info, trial);
        }
        for (const DriftSample& sample : campaign.drift) {
            require_known(sample.device, results.devices.size(), "device");
        }
        for (const Attempt& attempt : campaign.attempts) check_point(campaign.info, attempt.point);
    }
}

double quantity(const CampaignRecord& campaign, const Trial& trial, const std::string& name) {
    const std::size_t position = std::ranges::find(campaign.metrics, name) - campaign.metrics.begin();
    if (position == campaign.metrics.size())
        return measured_quantity(trial.measurement, name).value_or(not_measured);
    return position < trial.metrics.size() ? trial.metrics[position] : not_measured;
}

std::vector<std::string> extra_names(const std::vector<Trial>& trials) { return extra_names_in({&trials}); }

std::vector<std::string> extra_names(const Campaign& campaign) {
    return extra_names_in({&campaign.trials, &campaign.leaders.entries, &campaign.portability.entries});
}

}  // namespace tutti::detail
