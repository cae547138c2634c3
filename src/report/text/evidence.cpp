#include "report/text/evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/profile.h"
#include "report/analysis/failures.h"
#include "store/note_names.h"

namespace tutti::detail {
namespace {

std::string note_text(const CampaignRecord& campaign, std::string_view name) {
    const Value* note = find_value(campaign.notes, name);
    return note == nullptr ? "" : to_text(*note);
}

std::string baseline_text(const Standing& standing, const Entry& baseline) {
    const std::string& name = standing.ranking.objective.name;
    const std::string value =
        name == "time_ms" ? number_text(baseline.value) + " ms" : name + "=" + number_text(baseline.value);
    const bool is_ruled_out =
        std::ranges::count(disqualified(*standing.campaign), baseline.trial->point, &Trial::point) > 0;
    return fmt::format("the baseline ({}: {}{})", value,
                       configuration_text(standing.campaign->info, baseline.trial->point),
                       is_ruled_out ? "; ruled out" : "");
}

}  // namespace

NamedValues notes_on(const CampaignRecord& campaign, std::string_view kind) {
    const std::string prefix = std::string(kind) + " ";
    NamedValues found;
    for (const auto& [name, note] : campaign.notes) {
        if (name.starts_with(prefix) && !to_text(note).empty())
            found.emplace_back(name.substr(prefix.size()), note);
    }
    return found;
}

std::vector<std::string> weaknesses(const CampaignRecord& campaign) {
    std::vector<std::string> sentences;
    for (const auto& note : notes_on(campaign, "weak")) sentences.push_back(to_text(note.second));
    return sentences;
}

bool is_unverified(const CampaignRecord& campaign) { return !note_text(campaign, "weak *").empty(); }

std::vector<std::string> tolerances(const CampaignRecord& campaign) {
    std::vector<std::string> lines;
    for (const auto& [name, note] : notes_on(campaign, "tolerance"))
        lines.push_back(name + ": " + to_text(note));
    return lines;
}

std::string caution_text(const Standing& standing) {
    std::string caution = note_text(standing.campaign->info, "caution");
    const Entry* shown = standing.ranking.winner();
    if (caution.empty() || shown == nullptr) return {};
    const Ranking own = rank(*standing.campaign);
    return own.winner() != nullptr && own.winner()->trial->point == shown->trial->point ? caution : "";
}

Audit audit_in(const NamedValues& extras) {
    Audit audit;
    if (const Value* launches = find_value(extras, "audit_launches")) {
        const double count = to_number(*launches).value_or(0);
        if (count >= 1 && count < 1e18) audit.launches = static_cast<std::uint64_t>(count);
    }
    if (const Value* sanitized = find_value(extras, "sanitized")) audit.sanitized = to_text(*sanitized);
    return audit;
}

std::string audit_text(const CampaignRecord& campaign, const Audit& audit) {
    std::vector<std::string> parts;
    if (audit.launches) {
        const char* verdict = weaknesses(campaign).empty() ? "verified" : "passed the weak verification";
        parts.push_back(fmt::format(
            "{} on {} {}", is_unverified(campaign) ? "not verified, but ran without a fault" : verdict,
            count_text(*audit.launches), *audit.launches == 1 ? "launch" : "launches"));
    }
    if (!audit.sanitized.empty()) parts.push_back("sanitizer: " + audit.sanitized);
    return joined(parts, "; ");
}

Audit audit_of(const Standing& standing) {
    const Entry* winner = standing.ranking.winner();
    return winner == nullptr ? Audit() : audit_in(standing.extras.of(*winner->trial));
}

std::string audit_text(const Standing& standing) {
    std::string text = audit_text(standing.campaign->info, audit_of(standing));
    if (text.empty() && std::ranges::count(standing.extras.names(), "audit_launches") > 0)
        return "none: this configuration was not audited";
    return text;
}

bool is_audit_extra(const std::string& name) {
    return name == "audit_launches" || name == "sanitized" || name == "sometimes_wrong" ||
           name == "caught_on" || name == "program_id" || name == "verified";
}

bool is_profile_extra(const Standing& standing, const std::string& name) {
    return (name == occupancy_limit_extra || std::ranges::count(profile_quantities(), name) > 0) &&
           std::ranges::count(standing.extras.names(), array_bytes_extra) > 0;
}

std::string ended_by(const CampaignRecord& campaign) { return note_text(campaign, ending_note); }

std::string ending_text(const CampaignRecord& campaign) {
    std::string cause = ended_by(campaign);
    if (cause == "space") return "the end of the space: nothing is left to try";
    if (cause == "strategy") return "the strategy, which had no more to propose";
    if (cause == "max_evaluations") return "the budget max_evaluations";
    if (cause == "fraction") return "the budget fraction";
    if (cause == "time_limit") return "the budget time_limit";
    if (cause == "stagnation") return "the budget stagnation: the best had stopped improving";
    const Value* sureness = find_value(campaign.notes, sureness_note);
    if (cause != "converge" || sureness == nullptr) return cause;
    return fmt::format(
        "convergence: no gain of 1% in the last {} results, so about {:.0f}% sure that none is left",
        note_text(campaign, quiet_results_note), std::floor(100 * to_number(*sureness).value_or(0)));
}

std::string gain_interval_text(const Gain& gain) {
    if (std::isnan(gain.low)) return "noise unknown";
    if (gain.low == gain.high) return "no noise seen";
    // Rounded outwards, so that it claims no more than the figures do.
    const int digits = gain.low > 1 && gain.low < 1.01 ? 3 : 2;
    const double scale = std::pow(10, digits);
    return fmt::format("95% interval {:.{}f} to {:.2f}", std::floor(scale * gain.low) / scale, digits,
                       std::ceil(100 * gain.high) / 100);
}

std::string gain_text(const Standing& standing) {
    const Ranking& ranking = standing.ranking;
    if (!ranking.baseline) return {};
    if (ranking.baseline->trial->point == ranking.leaders.front().trial->point)
        return "none: the baseline is the winner";
    const Gain& gain = ranking.gain;
    const std::string baseline = baseline_text(standing, *ranking.baseline);
    if (gain.verdict == Gain::Verdict::none) return "none: tied with " + baseline;
    if (std::isnan(gain.ratio)) return "no ratio to " + baseline;
    if (gain.ratio < 1)
        return fmt::format("none: {:.2f}x as good as {}; {}", gain.ratio, baseline, gain_interval_text(gain));
    return fmt::format("{:.2f}x over {}; {}", gain.ratio, baseline, gain_interval_text(gain));
}

}  // namespace tutti::detail
