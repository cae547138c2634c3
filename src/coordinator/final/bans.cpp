#include "coordinator/final/bans.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/final/verdicts.h"

namespace tutti::detail {
namespace {

constexpr const char* right_only_sometimes = "right only sometimes";

/// The same in every campaign, whatever the order of its parameters and values.
NamedValues job_wide_key(const CampaignRecord& campaign, const Point& point) {
    NamedValues values = values_at(campaign.parameters, point);
    std::ranges::sort(values);
    return values;
}

std::string opening_line(const std::string& text) { return text.substr(0, text.find('\n')); }

}  // namespace

Bans::Bans(Store& store) : store_(store) {
    for (const Campaign& campaign : store.results().campaigns) {
        for (const Trial& entry : campaign.leaders.entries) {
            if (is_ban(entry.measurement))
                failures_.emplace(job_wide_key(campaign.info, entry.point), entry.measurement);
        }
        for (const Trial& row : campaign.trials) {
            if (is_sometimes_wrong(row.measurement))
                add(campaign.info, row.point, row.measurement, right_only_sometimes);
        }
    }
    has_new_ = !failures_.empty();  // The last run may have died before it had stored them everywhere.
}

bool Bans::add(const CampaignRecord& where, const Point& point, const Measurement& failure,
               const char* offence) {
    const std::string title = campaign_title(where);
    Measurement ban{.status = failure.status,
                    .message = fmt::format("{} on {}: {}", offence, title, failure.message),
                    .extras = failure.extras};
    set_value(ban.extras, ban_extra, title);
    const bool is_new = failures_.emplace(job_wide_key(where, point), std::move(ban)).second;
    has_new_ |= is_new;
    return is_new;
}

void Bans::review_row(const CampaignRun& campaign, Index index, const Measurement& measurement) {
    if (is_sometimes_wrong(measurement))
        add(campaign.record(), campaign.stored_point(index), measurement, right_only_sometimes);
}

void Bans::review_repeat(const CampaignRun& campaign, Index index, Task::Kind kind, const Trial& entry) {
    Measurement failure = entry.measurement;
    const char* offence = right_only_sometimes;
    if (kind == Task::Kind::sanitize) {
        if (!is_misbehaviour(failure.status)) return;
        offence = "failed the sanitizer";
    } else if (!is_sometimes_wrong(failure)) {
        const bool was_right_here =
            kind == Task::Kind::audit ||
            (kind != Task::Kind::check && campaign.search().state(index) == Search::State::succeeded &&
             !campaign.is_estimated(index));
        if (!was_right_here || !is_misbehaviour(failure.status)) return;
        set_value(failure.extras, sometimes_wrong_extra, true);
    }
    if (add(campaign.record(), entry.point, failure, offence)) {
        warn(fmt::format("{} wins no campaign: {} on {}: {}", to_text(campaign.configuration(index)), offence,
                         campaign.title(), opening_line(failure.message)));
        if (campaign.needs_baseline_to_verify() && campaign.record().baseline == entry.point)
            warn("that is the baseline, which other configurations are verified with; name a sound one");
    }
    store_bans(campaign.stored(), {&entry});  // It may have no row here, as a finalist of another model.
    enforce();
}

void Bans::enforce() {
    if (!std::exchange(has_new_, false)) return;
    for (std::uint32_t id = 0; id < store_.results().campaigns.size(); ++id) enforce_in(id);
}

void Bans::enforce_in(std::uint32_t campaign) {
    if (failures_.empty()) return;
    const Campaign& stored = store_.results().campaigns.at(campaign);
    std::vector<const Trial*> valid;
    for (const auto* trials : {&stored.trials, &stored.portability.entries}) {
        for (const Trial& trial : *trials) {
            if (trial.measurement.status == Status::ok) valid.push_back(&trial);
        }
    }
    store_bans(stored, valid);
}

void Bans::store_bans(const Campaign& campaign, const std::vector<const Trial*>& suspects) {
    Final final = campaign.leaders;
    RowFinder places;
    const std::optional<Point> winner = final.trials_seen > 0 ? crowned_in(campaign) : std::nullopt;
    bool has_changed = false;
    for (const Trial* suspect : suspects) {
        const auto ban = failures_.find(job_wide_key(campaign.info, suspect->point));
        if (ban == failures_.end()) continue;
        const std::size_t place = places.find(final.entries, suspect->point);
        if (place == final.entries.size()) final.entries.emplace_back();
        if (is_ban(final.entries[place].measurement)) continue;
        final.entries[place] = {.campaign = campaign.info.id,
                                .device = suspect->device,
                                .point = suspect->point,
                                .finished_s = suspect->finished_s,
                                .measurement = ban->second};
        if (suspect->point == winner) final.trials_seen = 0;
        has_changed = true;
    }
    if (has_changed) store_.append(std::move(final));
}

void note_cautions(const Results& results, CampaignRuns& campaigns) {
    if (results.campaigns.size() < 2) return;
    std::map<NamedValues, const Trial*> failures;
    for (const Campaign& other : results.campaigns) {
        for (const auto* trials : {&other.trials, &other.leaders.entries, &other.portability.entries}) {
            for (const Trial& trial : *trials) {
                if (is_misbehaviour(trial.measurement.status))
                    failures.emplace(job_wide_key(other.info, trial.point), &trial);
            }
        }
    }
    for (auto& [id, campaign] : campaigns) {
        const std::optional<Point> winner = failures.empty() ? std::nullopt : crowned_in(campaign.stored());
        const auto failure =
            winner ? failures.find(job_wide_key(campaign.record(), *winner)) : failures.end();
        if (failure == failures.end()) {
            campaign.drop_note(caution_note);
            continue;
        }
        const Trial& trial = *failure->second;
        campaign.add_notes({{caution_note, fmt::format("the winner is right here, but gives {} on {}: {}",
                                                       name_of(trial.measurement.status),
                                                       campaign_title(results.campaigns[trial.campaign].info),
                                                       opening_line(trial.measurement.message))}});
    }
}

}  // namespace tutti::detail
