#include "report/analysis/campaigns.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/text.h"

namespace tutti::detail {
namespace {

/// Equal for values that same_value calls equal.
std::string matching_key(const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return "'" + *text;
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
    return fmt::format("{}", to_number(value).value_or(0));
}

std::vector<Campaigns> grouped(const Campaigns& campaigns,
                               bool (*same)(const CampaignRecord&, const CampaignRecord&)) {
    std::vector<Campaigns> groups;
    for (const Campaign* campaign : campaigns) {
        auto group = std::ranges::find_if(
            groups, [&](const Campaigns& known) { return same(known.front()->info, campaign->info); });
        if (group == groups.end()) group = groups.emplace(group);
        group->push_back(campaign);
    }
    return groups;
}

}  // namespace

Campaigns all_campaigns(const Results& results) {
    Campaigns campaigns;
    for (const Campaign& campaign : results.campaigns) campaigns.push_back(&campaign);
    return campaigns;
}

std::vector<std::string> extra_names(const Campaigns& campaigns) {
    std::vector<std::string> names;
    for (const Campaign* campaign : campaigns) {
        for (const std::string& name : extra_names(*campaign)) add_once(names, name);
    }
    return names;
}

NamedValues problem_of(const CampaignRecord& campaign) {
    NamedValues problem;
    for (const std::string& name : campaign.listed_constants) {
        if (const Value* value = find_value(campaign.constants, name)) problem.emplace_back(name, *value);
    }
    return problem;
}

std::string size_text(const CampaignRecord& campaign) {
    std::string text;
    for (const std::int64_t extent : campaign.problem_size)
        text += fmt::format("{}{}", text.empty() ? "" : "x", extent);
    return text;
}

std::string problem_text(const CampaignRecord& campaign) {
    if (!campaign.listed_constants.empty()) return to_text(problem_of(campaign));
    return campaign.problem_size.empty() ? "" : "size " + size_text(campaign);
}

bool same_problem(const CampaignRecord& a, const CampaignRecord& b) {
    const auto agrees = [](const CampaignRecord& one, const CampaignRecord& other) {
        return std::ranges::all_of(one.listed_constants, [&](const std::string& name) {
            const Value* mine = find_value(one.constants, name);
            const Value* theirs = find_value(other.constants, name);
            return mine != nullptr && theirs != nullptr && same_value(*mine, *theirs);
        });
    };
    return a.problem_size == b.problem_size && agrees(a, b) && agrees(b, a);
}

bool same_model(const CampaignRecord& a, const CampaignRecord& b) {
    return a.model.backend == b.model.backend && a.model.name == b.model.name;
}

std::vector<Campaigns> by_problem(const Campaigns& campaigns) { return grouped(campaigns, same_problem); }

std::vector<Campaigns> by_model(const Campaigns& campaigns) { return grouped(campaigns, same_model); }

std::string model_text(const DeviceModel& model) {
    const std::string name = model.name.empty() ? "unnamed device" : model.name;
    return model.backend == Backend::replay ? name : fmt::format("{} ({})", name, name_of(model.backend));
}

std::string title_of(const CampaignRecord& campaign) {
    const std::string problem = problem_text(campaign);
    return model_text(campaign.model) + (problem.empty() ? "" : ", " + problem);
}

std::string configuration_text(const CampaignRecord& campaign, const Point& point) {
    if (point.empty()) return "(no parameters)";
    NamedValues values = values_at(campaign.parameters, point);
    constexpr std::size_t most_shown_whole = 40;
    const auto is_off = [](const auto& named) {
        return to_number(named.second) == 0.0 || to_text(named.second).empty();
    };
    const std::size_t off = values.size() > most_shown_whole ? std::erase_if(values, is_off) : 0;
    if (off == 0) return to_text(values);
    if (values.empty()) return fmt::format("all {} parameters 0, false or empty", off);
    return fmt::format("{}; the other {} are 0, false or empty", to_text(values), off);
}

bool is_recorded(const CampaignRecord& campaign) { return campaign.model.backend == Backend::replay; }

bool was_timed(const Final& final) {
    const Value* timed = find_value(final.notes, "timed");
    const auto is_valid = [](const Trial& entry) { return entry.measurement.status == Status::ok; };
    return (timed == nullptr || to_number(*timed) != 0) &&
           (final.trials_seen > 0 || std::ranges::any_of(final.entries, is_valid));
}

bool is_current(const Campaign& campaign, const Final& final) {
    return !final.entries.empty() && final.trials_seen >= campaign.trials.size();
}

TrialIndex::TrialIndex(const std::vector<Trial>& trials) {
    trials_.reserve(trials.size());
    for (const Trial& trial : trials) trials_.insert(&trial);
}

const Trial* TrialIndex::find(const Point& point) const {
    const auto found = trials_.find(point);
    return found == trials_.end() ? nullptr : *found;
}

PointTranslator::PointTranslator(const std::vector<Parameter>& from, const std::vector<Parameter>& to)
    : same_names_(from.size() == to.size()) {
    for (const Parameter& target : to) {
        const auto origin = std::ranges::find(from, target.name, &Parameter::name);
        if (origin == from.end()) {
            same_names_ = false;
            return;
        }
        std::map<std::string, std::optional<std::uint32_t>> positions;
        for (std::uint32_t k = 0; k < target.values.size(); ++k)
            positions.emplace(matching_key(target.values[k]), k);
        Source& source = sources_.emplace_back();
        source.parameter = origin - from.begin();
        for (const Value& value : origin->values) source.positions.push_back(positions[matching_key(value)]);
    }
}

std::optional<Point> PointTranslator::operator()(const Point& point) const {
    if (!same_names_) return std::nullopt;
    Point mapped;
    mapped.reserve(sources_.size());
    for (const Source& source : sources_) {
        const std::optional<std::uint32_t>& position = source.positions[point[source.parameter]];
        if (!position) return std::nullopt;
        mapped.push_back(*position);
    }
    return mapped;
}

}  // namespace tutti::detail
