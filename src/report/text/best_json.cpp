#include <algorithm>

#include "report/analysis/failures.h"
#include "report/json.h"
#include "report/text/best.h"

namespace tutti {
namespace {

/// A campaign without a winner has the same keys, with null values.
JsonObject& add_entry(JsonObject& object, const Standing& standing, const Entry* entry) {
    const Entry shown = entry != nullptr ? *entry : Entry{};
    const auto& parameters = standing.campaign->info.parameters;
    return object
        .nest("parameters",
              entry != nullptr ? json_values(values_at(parameters, entry->trial->point)) : "null")
        .add("time_ms", shown.time_ms)
        .add("time_low_ms", shown.low_ms)
        .add("time_high_ms", shown.high_ms)
        .add("retimed", shown.retimed)
        .nest("metrics", entry != nullptr ? json_values(extra_quantities(standing, *entry)) : "null");
}

std::string entry_json(const Standing& standing, const Entry& entry) {
    JsonObject object;
    return add_entry(object, standing, &entry).text();
}

std::string entries_json(const Standing& standing, const std::vector<Entry>& entries) {
    std::vector<std::string> items;
    items.reserve(entries.size());
    for (const Entry& entry : entries) items.push_back(entry_json(standing, entry));
    return json_list(items);
}

std::string portable_json(const Campaign& campaign, const std::vector<Portability>& portable) {
    for (const Portability& one : portable) {
        const auto model = std::ranges::find(one.models, &campaign);
        if (model == one.models.end() || !one.choice) continue;
        return JsonObject()
            .nest("parameters", json_values(one.choice->parameters))
            .add("loss", one.choice->transfers[model - one.models.begin()].loss)
            .add("worst_loss", one.choice->worst_loss)
            .add("basis", std::string(name_of(one.basis)))
            .text();
    }
    return "null";
}

std::string statuses_json(const Campaign& campaign) {
    const StatusCounts counts = count_statuses(campaign);
    JsonObject object;
    for (std::size_t k = 0; k < status_count; ++k)
        object.count(name_of(static_cast<Status>(k)), counts.at(k));
    return object.text();
}

std::string standing_json(const Standing& standing, const std::vector<Portability>& portable) {
    const CampaignRecord& info = standing.campaign->info;
    const Ranking& ranking = standing.ranking;
    std::vector<std::string> size;
    size.reserve(info.problem_size.size());
    for (const std::int64_t extent : info.problem_size) size.push_back(std::to_string(extent));
    JsonObject object;
    object.count("campaign", info.id)
        .add("device", info.model.name)
        .add("backend", std::string(name_of(info.model.backend)))
        .add("architecture", info.model.architecture)
        .nest("problem", json_values(problem_of(info)))
        .nest("problem_size", json_list(size));
    return add_entry(object, standing, ranking.winner())
        .add("objective", ranking.objective.name)
        .add("maximize", ranking.objective.maximize)
        .add("basis", std::string(name_of(ranking.basis)))
        .add("gain", ranking.gain)
        .nest("baseline", ranking.baseline ? entry_json(standing, *ranking.baseline) : "null")
        .nest("tied", entries_json(standing, ranking.tied))
        .nest("top", entries_json(standing, ranking.leaders))
        .nest("pareto", entries_json(standing, standing.front))
        .nest("portable", portable_json(*standing.campaign, portable))
        .count("evaluated", standing.campaign->trials.size())
        .nest("statuses", statuses_json(*standing.campaign))
        .text();
}

}  // namespace

std::string best_json(const std::vector<Standing>& standings, const std::vector<Portability>& portable) {
    std::vector<std::string> items;
    items.reserve(standings.size());
    for (const Standing& standing : standings) items.push_back(standing_json(standing, portable));
    return indented_json(json_list(items));
}

}  // namespace tutti
