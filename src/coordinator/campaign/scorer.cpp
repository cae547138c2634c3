#include "coordinator/campaign/scorer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "job/problem.h"

namespace tutti {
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

Scorer::Scorer(const Plan& plan, const Problem& problem, const DeviceModel& model,
               std::set<std::string>& warned)
    : plan_(plan), problem_(problem), scope_(scope_of(problem.constants, model)), warned_(warned) {}

std::vector<double> Scorer::metrics(Index index, const Measurement& measurement, double slowness) {
    const auto& formulas = plan_.job.metrics;
    if (problem_.recorded_metrics) return problem_.recorded_metrics(index);
    std::vector<double> values(formulas.size(), not_measured);
    if (formulas.empty() || measurement.status != Status::ok) return values;

    const NamedValues configuration = values_at(plan_.job.parameters, problem_.space.point(index));
    for (const std::string& name : measured_quantities()) {
        scope_.values[name] = corrected_quantity(measurement, name, slowness).value_or(not_measured);
    }
    scope_.add(problem_.constants).add(configuration);
    for (std::size_t k = 0; k < formulas.size(); ++k) {
        const auto& [name, formula] = formulas[k];
        try {
            values[k] = evaluate_number(formula, scope_);
        } catch (const InputError& error) {
            if (warned_.insert(name).second) {
                plan_.warn(fmt::format("metric {} is left empty where it fails, first at {}: {}", name,
                                       to_text(configuration), error.what()));
            }
        }
        scope_.values[name] = values[k];
    }
    return values;
}

Cost Scorer::cost(Index index, const Measurement& measurement, double slowness, std::size_t objective) {
    if (measurement.status != Status::ok) return std::nullopt;
    const Objective& wanted = plan_.job.search.objectives.at(objective);
    if (const auto value = corrected_quantity(measurement, wanted.name, slowness)) {
        return cost_of(*value, wanted);
    }
    const auto& formulas = plan_.job.metrics;
    const auto named =
        std::ranges::find(formulas, wanted.name, [](const auto& metric) { return metric.first; });
    return cost_of(metrics(index, measurement, slowness).at(named - formulas.begin()), wanted);
}

}  // namespace tutti
