#include "coordinator/campaign/scorer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "job/problem.h"

namespace tutti::detail {
namespace {

std::optional<double> corrected_quantity(const Measurement& measurement, const std::string& name,
                                         double slowness) {
    const auto value = measured_quantity(measurement, name);
    return value && name == "time_ms" ? *value / slowness : value;
}

}  // namespace

Cost cost_of(double value, const Objective& objective) {
    if (!std::isfinite(value)) return std::nullopt;
    return objective.maximize ? -value : value;
}

Scorer::Scorer(const Job& job, const Problem& problem, const DeviceModel& model,
               std::set<std::string>& warned)
    : job_(job), problem_(problem), scope_(scope_of(problem.constants, model)), warned_(warned) {}

std::vector<double> Scorer::metrics(Index index, const Measurement& measurement, double slowness) const {
    const auto& formulas = job_.metrics;
    if (problem_.recorded_metrics) return problem_.recorded_metrics(index);
    std::vector<double> values(formulas.size(), not_measured);
    if (formulas.empty() || measurement.status != Status::ok) return values;

    const NamedValues configuration = values_at(job_.parameters, problem_.space.point(index));
    for (const std::string& name : measured_quantities()) {
        scope_.values[name] = corrected_quantity(measurement, name, slowness).value_or(not_measured);
    }
    scope_.add(problem_.constants).add(configuration);
    // The job's own names hide extras.
    NamedValues extras = measurement.extras;
    std::erase_if(extras, [&](const auto& extra) { return scope_.values.contains(extra.first); });
    scope_.add(extras);
    for (std::size_t k = 0; k < formulas.size(); ++k) {
        const auto& [name, formula] = formulas[k];
        try {
            const std::optional<double> computed =
                problem_.computed_metric ? problem_.computed_metric(k, scope_, measurement) : std::nullopt;
            values[k] = computed ? *computed : evaluate_number(formula, scope_);
        } catch (const InputError& error) {
            if (warned_.insert(name).second) {
                warn(fmt::format("metric {} is left empty where it fails, first at {}: {}", name,
                                 to_text(configuration), error.what()));
            }
        }
        scope_.values[name] = values[k];
    }
    for (const auto& [name, value] : extras) scope_.values.erase(name);  // The next one may lack them.
    return values;
}

Cost Scorer::cost(Index index, const Measurement& measurement, double slowness, std::size_t objective) const {
    if (measurement.status != Status::ok) return std::nullopt;
    const Objective& wanted = job_.search.objectives.at(objective);
    for (std::size_t k = 0; k < job_.metrics.size(); ++k) {
        if (job_.metrics[k].first != wanted.name) continue;
        return cost_of(metrics(index, measurement, slowness).at(k), wanted);
    }
    return cost_of(corrected_quantity(measurement, wanted.name, slowness).value_or(not_measured), wanted);
}

}  // namespace tutti::detail
