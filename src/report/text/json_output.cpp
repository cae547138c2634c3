#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "report/analysis/bars.h"
#include "report/analysis/comparison.h"
#include "report/analysis/failures.h"
#include "report/text/best.h"
#include "report/text/evidence.h"
#include "report/text/explanation.h"
#include "report/text/job_status.h"

// What `best`, `explain`, `status` and `compare` print with --json. NaN and infinity come out as null.

namespace tutti::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<const char*, 4> verdict_names{"a_faster", "b_faster", "within_noise", "unknown"};

std::string printed(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json value_json(const Value& value) {
    return std::visit([](const auto& held) { return Json(held); }, value);
}

Json values_json(const NamedValues& values) {
    Json object = Json::object();
    for (const auto& [name, value] : values) object[name] = value_json(value);
    return object;
}

/// Null without a trial.
Json parameters_json(const Standing& standing, const Trial* trial) {
    return trial == nullptr ? Json()
                            : values_json(values_at(standing.campaign->info.parameters, trial->point));
}

Entry winner_or_none(const Standing& standing) {
    return standing.ranking.leaders.empty() ? Entry{} : standing.ranking.leaders.front();
}

/// An entry without a trial has the same keys, with null values.
Json entry_json(const Standing& standing, const Entry& entry) {
    const bool is_real = entry.trial != nullptr;
    return {{"parameters", parameters_json(standing, entry.trial)},
            {"time_ms", entry.time_ms},
            {"time_low_ms", entry.low_ms},
            {"time_high_ms", entry.high_ms},
            {"retimed", entry.retimed},
            {"metrics", is_real ? values_json(other_quantities(standing, entry)) : Json()},
            {"extras", is_real ? values_json(standing.extras.of(*entry.trial)) : Json()}};
}

Json entries_json(const Standing& standing, const std::vector<Entry>& entries) {
    Json list = Json::array();
    for (const Entry& entry : entries) list.push_back(entry_json(standing, entry));
    return list;
}

Json portable_json(const Campaign& campaign, const std::vector<Portability>& portable) {
    for (const Portability& one : portable) {
        const auto model = std::ranges::find(one.models, &campaign);
        if (model == one.models.end() || !one.choice) continue;
        return {{"parameters", values_json(one.choice->parameters)},
                {"loss", one.choice->transfers[model - one.models.begin()].loss},
                {"worst_loss", one.choice->worst_loss},
                {"basis", name_of(one.basis)}};
    }
    return nullptr;
}

Json statuses_json(const Campaign& campaign) {
    const StatusCounts counts = count_statuses(campaign);
    Json object;
    for (std::size_t k = 0; k < status_count; ++k)
        object[std::string(name_of(static_cast<Status>(k)))] = counts.at(k);
    return object;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json ruled_out_json(const Standing& standing) {
    Json list = Json::array();
    for (const Trial* trial : disqualified(*standing.campaign)) {
        list.push_back({{"parameters", parameters_json(standing, trial)},
                        {"status", name_of(trial->measurement.status)},
                        {"message", trial->measurement.message},
                        {"sometimes_wrong", is_sometimes_wrong(*trial)}});
    }
    return list;
}

Json evidence_json(const Standing& standing) {
    constexpr std::array<const char*, 4> gain_verdicts{"unknown", "none", "better", "worse"};
    const CampaignRecord& info = standing.campaign->info;
    const Gain& gain = standing.ranking.gain;
    const Audit audit = audit_of(standing);
    return {{"gain_low", gain.low},
            {"gain_high", gain.high},
            {"gain_verdict", gain_verdicts.at(static_cast<std::size_t>(gain.verdict))},
            {"unverified", is_unverified(info)},
            {"weak", values_json(notes_on(info, "weak"))},
            {"tolerances", values_json(notes_on(info, "tolerance"))},
            {"caution", text_or_null(caution_text(standing))},
            {"audit_launches", audit.launches ? Json(*audit.launches) : Json()},
            {"sanitized", text_or_null(audit.sanitized)},
            {"ruled_out", ruled_out_json(standing)},
            {"estimates", count_estimates(*standing.campaign)},
            {"ended_by", text_or_null(ended_by(info))}};
}

Json rival_json(const Standing& standing, const Rival& rival) {
    Json use = Json::object();
    for (const Usage& usage : rival.load.usages) use[usage.key] = usage.share;
    const std::optional<Usage> bound = rival.load.bound();
    return {{"label", rival.label},
            {"parameters", parameters_json(standing, rival.entry.trial)},
            {"time_ms", rival.entry.time_ms},
            {"metrics", values_json(other_quantities(standing, rival.entry))},
            {"facts", values_json(rival.facts)},
            {"counted", rival.load.is_counted},
            {"gb_per_s", rival.load.gb_per_s},
            {"gflops", rival.load.gflops},
            {"use", use},
            {"bound", bound ? Json(bound->key) : Json()},
            {"share", bound ? Json(bound->share) : Json()}};
}

Json edge_json(const CampaignRecord& campaign, const RangeEdge& edge) {
    Json next = Json::array();
    for (const Value& value : edge.next) next.push_back(value_json(value));
    return {{"parameter", campaign.parameters[edge.parameter].name},
            {"end", edge.is_largest ? "largest" : "smallest"},
            {"gain", edge.gain},
            {"add", next}};
}

Json explained_json(const Explanation& explanation) {
    const CampaignRecord& info = explanation.standing->campaign->info;
    Json rivals = Json::array();
    for (const Rival& rival : explanation.rivals) rivals.push_back(rival_json(*explanation.standing, rival));
    Json edges = Json::array();
    for (const RangeEdge& edge : explanation.edges) edges.push_back(edge_json(info, edge));
    return {{"campaign", info.id},
            {"device", info.model.name},
            {"problem", values_json(problem_of(info))},
            {"driver", text_or_null(explanation.driver)},
            {"compiler", text_or_null(info.compiler)},
            {"peaks", values_json(notes_on(info, "peak"))},
            {"bound", text_or_null(bound_text(explanation))},
            {"why", text_or_null(advantage_text(explanation))},
            {"missing", text_or_null(missing_text(explanation))},
            {"unverified", is_unverified(info)},
            {"edges", edges},
            {"configurations", rivals}};
}

Json standing_json(const Standing& standing, const std::vector<Portability>& portable) {
    const CampaignRecord& info = standing.campaign->info;
    const Ranking& ranking = standing.ranking;
    Json object{{"campaign", info.id},
                {"device", info.model.name},
                {"backend", name_of(info.model.backend)},
                {"architecture", info.model.architecture},
                {"problem", values_json(problem_of(info))},
                {"problem_size", info.problem_size}};
    object.update(entry_json(standing, winner_or_none(standing)));
    object.update({{"objective", ranking.objective.name},
                   {"maximize", ranking.objective.maximize},
                   {"basis", name_of(ranking.basis)},
                   {"gain", ranking.gain.ratio},
                   {"baseline", ranking.baseline ? entry_json(standing, *ranking.baseline) : Json()},
                   {"tied", entries_json(standing, ranking.tied)},
                   {"top", entries_json(standing, ranking.leaders)},
                   {"pareto", entries_json(standing, standing.front)},
                   {"portable", portable_json(*standing.campaign, portable)},
                   {"evaluated", standing.campaign->trials.size()},
                   {"statuses", statuses_json(*standing.campaign)}});
    object.update(evidence_json(standing));
    return object;
}

Json progress_json(const Campaign& campaign) {
    return {{"campaign", campaign.info.id},
            {"device", campaign.info.model.name},
            {"problem", values_json(problem_of(campaign.info))},
            {"evaluated", campaign.trials.size()},
            {"planned", planned_of(campaign)},
            {"failed", failed_in(campaign)},
            {"time_ms", rank(campaign).best_time_ms()}};
}

Json share_json(const DeviceShare& one) {
    return {{"device_id", one.device->id},
            {"device", one.device->info.model.name},
            {"host", one.device->info.host},
            {"rank", one.device->info.rank},
            {"evaluated", one.evaluated},
            {"share", one.share},
            {"busy_s", one.busy_s},
            {"drift", one.drift},
            {"last_result_s", one.last_result_s},
            {"flag", one.device->flag}};
}

Json side_json(const Standing& side, const std::optional<Entry>& other_winner) {
    const CampaignRecord& info = side.campaign->info;
    const Entry winner = winner_or_none(side);
    return {{"campaign", info.id},
            {"device", info.model.name},
            {"problem", values_json(problem_of(info))},
            {"parameters", parameters_json(side, winner.trial)},
            {"time_ms", winner.time_ms},
            {"time_low_ms", winner.low_ms},
            {"time_high_ms", winner.high_ms},
            {"other_winner_ms", other_winner.value_or(Entry{}).time_ms}};
}

Json verdict_json(const Difference& one) { return verdict_names.at(static_cast<std::size_t>(one.verdict)); }

Json comparison_json(const Comparison& comparison) {
    Json common;
    for (std::size_t k = 0; k < verdict_names.size(); ++k)
        common[verdict_names.at(k)] = comparison.verdicts.at(k);
    common["fail_only_in_a"] = comparison.fail_only_in_a;
    common["fail_only_in_b"] = comparison.fail_only_in_b;
    common["median_ratio"] = comparison.median_ratio;
    Json largest = Json::array();
    for (const Difference& one : comparison.largest) {
        largest.push_back({{"parameters", parameters_json(comparison.a, one.a.trial)},
                           {"a_ms", one.a.time_ms},
                           {"b_ms", one.b.time_ms},
                           {"verdict", verdict_json(one)}});
    }
    return {{"a", side_json(comparison.a, comparison.b_winner_in_a)},
            {"b", side_json(comparison.b, comparison.a_winner_in_b)},
            {"ratio", comparison.winners ? comparison.winners->ratio() : not_measured},
            {"verdict", comparison.winners ? verdict_json(*comparison.winners) : Json()},
            {"common", common},
            {"largest", largest},
            {"kernel_difference", text_or_null(comparison.kernel_difference)}};
}

}  // namespace

std::string explanation_json(const std::vector<Explanation>& explanations) {
    Json list = Json::array();
    for (const Explanation& explanation : explanations) list.push_back(explained_json(explanation));
    return printed(list);
}

std::string best_json(const std::vector<Standing>& standings, const std::vector<Portability>& portable) {
    Json list = Json::array();
    for (const Standing& standing : standings) list.push_back(standing_json(standing, portable));
    return printed(list);
}

std::string status_json(const Results& results, const JobStatus& status) {
    Json campaigns = Json::array();
    for (const Campaign& campaign : results.campaigns) campaigns.push_back(progress_json(campaign));
    Json devices = Json::array();
    for (const DeviceShare& share : device_shares(results)) devices.push_back(share_json(share));
    return printed({{"state", status.state},
                    {"runs", results.runs.size()},
                    {"elapsed_s", status.elapsed_s},
                    {"evaluated", status.evaluated},
                    {"planned", status.planned},
                    {"rate", status.rate},
                    {"last_run_rate", status.last_run_rate},
                    {"time_left_s", status.time_left_s},
                    {"slurm_job", text_or_null(status.queued_id)},
                    {"campaigns", campaigns},
                    {"devices", devices}});
}

std::string comparisons_json(const std::vector<Comparison>& comparisons) {
    Json list = Json::array();
    for (const Comparison& comparison : comparisons) list.push_back(comparison_json(comparison));
    return printed(list);
}

}  // namespace tutti::detail
