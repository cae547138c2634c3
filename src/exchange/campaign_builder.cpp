#include "exchange/campaign_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"

namespace tutti::detail::exchange {

CampaignBuilder::CampaignBuilder(Campaign& campaign)
    : campaign_(campaign),
      rows_(campaign.trials.size(), ByPoint{&campaign.trials}, ByPoint{&campaign.trials}) {
    for (const Parameter& parameter : campaign.info.parameters) {
        auto& positions = positions_.emplace_back();
        for (std::uint32_t k = 0; k < parameter.values.size(); ++k) positions.emplace(parameter.values[k], k);
    }
    for (std::size_t row = 0; row < campaign.trials.size(); ++row) rows_.insert(row);
}

std::uint32_t CampaignBuilder::position_of(std::size_t parameter, const Value& value) {
    std::vector<Value>& values = campaign_.info.parameters.at(parameter).values;
    positions_.resize(campaign_.info.parameters.size());
    const auto [entry, is_new] = positions_[parameter].try_emplace(value, values.size());
    if (is_new) values.push_back(value);
    return entry->second;
}

std::size_t CampaignBuilder::position_of_metric(const std::string& name) {
    constexpr std::size_t most_metrics = 1000;
    std::vector<std::string>& metrics = campaign_.info.metrics;
    const std::size_t position = std::ranges::find(metrics, name) - metrics.begin();
    if (position == most_metrics) throw InputError("there are more metrics than the limit of 1000");
    if (position == metrics.size()) metrics.push_back(name);
    return position;
}

void CampaignBuilder::add(Trial trial) {
    std::vector<Trial>& trials = campaign_.trials;
    trials.push_back(std::move(trial));
    const auto [row, is_new] = rows_.insert(trials.size() - 1);
    if (is_new) return;
    Trial& first = trials[*row];
    const bool first_valid = first.measurement.status == Status::ok;
    const Measurement& second = trials.back().measurement;
    const bool same_kind = first.measurement.estimate == second.estimate;
    const bool disputed = same_kind && first_valid != (second.status == Status::ok);
    const bool ends_estimate = first.measurement.estimate && !second.estimate;
    if (ends_estimate) outdate_finals(campaign_);
    ++repeats_.total;
    repeats_.disputed += disputed ? 1 : 0;
    if (ends_estimate || (disputed && first_valid) || outweighs(trials.back(), first)) {
        trials.back().finished_s = first.finished_s;
        first = std::move(trials.back());
    }
    trials.pop_back();
}

void warn_of(const Repeats& repeats, const std::string& path) {
    if (repeats.total == 0) return;
    std::string message = fmt::format("{}: {} results repeat a configuration, which keeps its first result",
                                      path, repeats.total);
    if (repeats.disputed > 0)
        message += fmt::format("; in {} only one of the two failed, and it stands", repeats.disputed);
    warn(message);
}

}  // namespace tutti::detail::exchange
