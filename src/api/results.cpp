#include "tutti/results.h"

#include <cmath>

#include "api/guard.h"
#include "api/results_state.h"
#include "exchange/import.h"
#include "report/analysis/added_metrics.h"
#include "report/analysis/bars.h"
#include "report/analysis/columns.h"
#include "report/analysis/selection.h"
#include "report/text/summary.h"

namespace tutti::detail {
namespace {

std::optional<Value> value_in(const Cell& cell) {
    const auto convert = []<class Held>(const Held& held) -> std::optional<Value> {
        if constexpr (std::is_same_v<Held, std::monostate>) {
            return std::nullopt;
        } else if constexpr (std::is_same_v<Held, std::string_view>) {
            return std::string(held);
        } else if constexpr (std::is_floating_point_v<Held>) {
            return std::isnan(held) ? std::nullopt : std::optional<Value>(double{held});
        } else {
            return held;
        }
    };
    return std::visit(convert, cell);
}

/// Makes the rows of one campaign.
class RowMaker {
public:
    RowMaker(const std::vector<ExportColumn>& columns, const Campaign& campaign) : info_(campaign.info) {
        for (const ExportColumn& column : columns)
            readers_.emplace_back(column.name, column.reader(campaign));
    }

    tutti::Row operator()(const Trial& trial) const {
        tutti::Row row =
            row_of(info_.model, info_.constants, values_at(info_.parameters, trial.point), trial.measurement);
        row.campaign = info_.id;
        for (const auto& [name, read] : readers_) {
            if (std::optional<Value> value = value_in(read(trial))) row.columns[name] = std::move(*value);
        }
        return row;
    }

private:
    const CampaignRecord& info_;
    std::vector<std::pair<std::string, CellReader>> readers_;
};

std::vector<tutti::Row> winning_rows(const Results& results, const tutti::Query& query) {
    if (query.top == 0) throw InputError("a query's top must be 1 or more");
    if (query.maximize && query.metric.empty()) throw InputError("a query's maximize needs a metric");
    if (defines_a_metric(results, query.metric)) {
        return winning_rows(with_metrics(results, {query.metric}),
                            {query.top, query.where, defined_name(query.metric), query.maximize});
    }
    const Campaigns campaigns = all_campaigns(results);
    if (!query.metric.empty()) check_quantity(campaigns, query.metric);
    const std::vector<ExportColumn> columns = export_columns(results, campaigns);
    const std::vector<std::string> extras = extra_names(campaigns);
    std::vector<tutti::Row> rows;
    for (const Campaign* campaign : campaigns) {
        const RowMaker make_row(columns, *campaign);
        const Ranking ranking = rank(*campaign, query_for(*campaign, query, extras));
        for (const Entry& leader : ranking.leaders) rows.push_back(make_row(*leader.trial));
    }
    return rows;
}

std::vector<tutti::Row> matching_rows(const Results& results, const std::string& where) {
    const std::vector<ExportColumn> columns = export_columns(results, all_campaigns(results));
    const std::vector<std::string> extras = extra_names(all_campaigns(results));
    std::vector<tutti::Row> rows;
    for (const Campaign& campaign : results.campaigns) {
        const RowMaker make_row(columns, campaign);
        const TrialFilter passes = where_filter(campaign, where, extras);
        for (const Trial& trial : campaign.trials) {
            if (!passes || passes(trial)) rows.push_back(make_row(trial));
        }
    }
    return rows;
}

}  // namespace

tutti::Row row_of(const DeviceModel& model, const NamedValues& constants, const NamedValues& configuration,
                  const Measurement& measurement) {
    return {.device = model.name,
            .constants = {constants.begin(), constants.end()},
            .configuration = {configuration.begin(), configuration.end()},
            .status = std::string(name_of(measurement.status)),
            .message = measurement.message,
            .time_ms = measurement.time_ms,
            .samples_ms = measurement.samples_ms};
}

tutti::Results ResultsState::wrap(ResultsState state) {
    state.results = ready_for_ranking(std::move(state.results));
    tutti::Results results;
    results.state_ = std::make_shared<const ResultsState>(std::move(state));
    return results;
}

}  // namespace tutti::detail

namespace tutti {

Results::Results() : state_(std::make_shared<const detail::ResultsState>()) {}

Results Results::open(const std::string& path) {
    detail::ResultsState state;
    const detail::WarningScope kept([&](std::string_view message) { state.warnings.emplace_back(message); });
    state.results = detail::with_typed_errors(
        [&] { return std::make_shared<const detail::Results>(detail::read_any_results(path)); });
    return detail::ResultsState::wrap(std::move(state));
}

std::vector<Row> Results::winners(const Query& query) const {
    return detail::with_typed_errors([&] { return detail::winning_rows(*state_->results, query); });
}

std::vector<Row> Results::rows(const std::string& where) const {
    return detail::with_typed_errors([&] { return detail::matching_rows(*state_->results, where); });
}

std::string Results::summary() const {
    return detail::with_typed_errors([&] { return detail::summary_text(*state_->results); });
}

const std::vector<std::string>& Results::warnings() const { return state_->warnings; }

}  // namespace tutti
