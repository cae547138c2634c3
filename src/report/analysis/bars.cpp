#include "report/analysis/bars.h"

#include <algorithm>
#include <unordered_set>

#include "report/analysis/campaigns.h"
#include "report/analysis/failures.h"
#include "store/store.h"

namespace tutti::detail {
namespace {

struct Unreliable {
    const Campaign* origin;
    std::vector<const Trial*> rows;
};

std::vector<Unreliable> unreliable_rows(const Results& results) {
    std::vector<Unreliable> found;
    for (const Campaign& campaign : results.campaigns) {
        Unreliable own{&campaign, {}};
        for (const auto* trials :
             {&campaign.leaders.entries, &campaign.portability.entries, &campaign.trials}) {
            for (const Trial& trial : *trials) {
                if (is_sometimes_wrong(trial)) own.rows.push_back(&trial);
            }
        }
        if (!own.rows.empty()) found.push_back(std::move(own));
    }
    return found;
}

/// The configurations that were found valid and that no final has ruled out.
std::unordered_set<Point, PointHash> still_eligible(const Campaign& campaign) {
    std::unordered_set<Point, PointHash> points;
    for (const auto* trials : {&campaign.trials, &campaign.leaders.entries, &campaign.portability.entries}) {
        for (const Trial& trial : *trials) {
            if (trial.measurement.status == Status::ok) points.insert(trial.point);
        }
    }
    for (const Trial* entry : disqualified(campaign)) points.erase(entry->point);
    return points;
}

Trial barring_entry(const Campaign& campaign, const Point& point, const Campaign& origin, const Trial& row) {
    const Measurement& seen = row.measurement;
    return {
        .campaign = campaign.info.id,
        .device = row.device,
        .point = point,
        .measurement = {.status = seen.status == Status::ok ? Status::wrong_result : seen.status,
                        .message = "right only sometimes on " + title_of(origin.info) + ": " + seen.message,
                        .extras = {{"sometimes_wrong", true}, {"caught_on", title_of(origin.info)}}}};
}

std::vector<Trial> missing_bars(const Results& results) {
    const std::vector<Unreliable> unreliable = unreliable_rows(results);
    std::vector<Trial> bars;
    if (unreliable.empty()) return bars;
    for (const Campaign& campaign : results.campaigns) {
        std::unordered_set<Point, PointHash> eligible = still_eligible(campaign);
        for (const auto& [origin, rows] : unreliable) {
            const PointTranslator translate(origin->info.parameters, campaign.info.parameters);
            for (const Trial* row : rows) {
                const std::optional<Point> point = translate(row->point);
                if (point && eligible.erase(*point) > 0)
                    bars.push_back(barring_entry(campaign, *point, *origin, *row));
            }
        }
    }
    return bars;
}

Results with_bars(Results results, std::vector<Trial> bars) {
    for (Trial& bar : bars) results.campaigns.at(bar.campaign).leaders.entries.push_back(std::move(bar));
    return results;
}

}  // namespace

bool is_sometimes_wrong(const Trial& trial) {
    const Value* mark = find_value(trial.measurement.extras, "sometimes_wrong");
    return mark != nullptr && to_number(*mark) != 0;
}

bool is_caught_elsewhere(const Trial& entry) {
    return find_value(entry.measurement.extras, "caught_on") != nullptr;
}

Results load_for_ranking(const std::string& path) {
    Results results = load_results(path);
    std::vector<Trial> bars = missing_bars(results);
    return with_bars(std::move(results), std::move(bars));
}

std::shared_ptr<const Results> ready_for_ranking(std::shared_ptr<const Results> results) {
    std::vector<Trial> bars = missing_bars(*results);
    if (bars.empty()) return results;
    return std::make_shared<const Results>(with_bars(*results, std::move(bars)));
}

}  // namespace tutti::detail
