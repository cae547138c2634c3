#include "report/analysis/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/error.h"
#include "report/text.h"

namespace tutti::detail {
namespace {

std::string lower_case(std::string text) {
    for (char& character : text)
        character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
    return text;
}

/// A whole name goes first, so that "A4000" can be chosen beside "A4000 Ada".
bool matches_device(const Results& results, const DeviceModel& model, const std::string& wanted) {
    const std::string name = lower_case(trimmed(wanted));
    const auto is_exact = [&](const Campaign& one) { return lower_case(one.info.model.name) == name; };
    if (std::ranges::any_of(results.campaigns, is_exact)) return lower_case(model.name) == name;
    return lower_case(model_text(model)).find(name) != std::string::npos;
}

bool matches_problem(const CampaignRecord& campaign, const std::string& setting) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos)
        throw InputError(fmt::format("--problem takes NAME=VALUE, not '{}'", setting));
    const std::string name = trimmed(setting.substr(0, equals));
    const std::string text = trimmed(setting.substr(equals + 1));
    const Value* value = find_value(campaign.constants, name);
    if (value == nullptr) return name == "problem_size" && text == size_text(campaign);
    if (std::holds_alternative<bool>(*value)) return to_text(*value) == lower_case(text);
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return to_text(*value) == text || (error == std::errc() && *end == '\0' && to_number(*value) == number);
}

}  // namespace

std::string campaign_list(const Campaigns& campaigns) {
    std::string text;
    for (const Campaign* campaign : campaigns) {
        text += fmt::format("\n  {}: {}", campaign->info.id, printable(title_of(campaign->info)));
    }
    return text;
}

Campaigns select_campaigns(const Results& results, const Selection& selection) {
    Campaigns chosen = all_campaigns(results);
    const auto keep = [&](const std::string& option, const std::function<bool(const CampaignRecord&)>& test) {
        const Campaigns before = chosen;
        std::erase_if(chosen, [&](const Campaign* campaign) { return !test(campaign->info); });
        if (chosen.empty())
            throw InputError(
                fmt::format("{} matches none of these campaigns:{}", option, campaign_list(before)));
    };
    const auto on_device = [&](const CampaignRecord& info, const std::string& name) {
        return matches_device(results, info.model, name);
    };
    for (const std::string& name : selection.devices) {
        keep("--device " + name, [&](const CampaignRecord& info) { return on_device(info, name); });
        chosen = all_campaigns(results);
    }
    if (!selection.devices.empty()) {
        keep("--device", [&](const CampaignRecord& info) {
            return std::ranges::any_of(selection.devices,
                                       [&](const std::string& name) { return on_device(info, name); });
        });
    }
    for (const std::string& setting : selection.problem) {
        keep("--problem " + setting,
             [&](const CampaignRecord& info) { return matches_problem(info, setting); });
    }
    if (const auto id = selection.campaign) {
        keep(fmt::format("--campaign {}", *id), [&](const CampaignRecord& info) { return info.id == id; });
    }
    return chosen;
}

Query query_for(const Campaign& campaign, const tutti::Query& asked,
                const std::vector<std::string>& other_extras) {
    Query query{std::nullopt, where_filter(campaign, asked.where, other_extras, Times::corrected), asked.top};
    if (asked.metric.empty()) return query;
    // An objective of the job keeps the direction that the job gave it.
    const std::vector<Objective>& objectives = campaign.info.objectives;
    const auto own = std::ranges::find(objectives, asked.metric, &Objective::name);
    query.objective = {asked.metric, asked.maximize || (own != objectives.end() && own->maximize)};
    return query;
}

void check_quantity(const Campaigns& campaigns, const std::string& name) {
    std::vector<std::string> known = measured_quantities();
    for (const Campaign* campaign : campaigns) {
        known.insert(known.end(), campaign->info.metrics.begin(), campaign->info.metrics.end());
    }
    for (const std::string& extra : extra_names(campaigns)) known.push_back(extra);
    if (std::ranges::find(known, name) == known.end()) {
        throw InputError(fmt::format("--metric: unknown name '{}'{}", name, suggest(name, known)));
    }
}

}  // namespace tutti::detail
