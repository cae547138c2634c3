#include "report/analysis/portability.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

/// A search or a final, looked up by configuration. Losses are against its own best, so that like meets like.
class TimedRound {
public:
    TimedRound(const Campaign& campaign, const std::vector<Trial>& trials)
        : retimed_(&trials != &campaign.trials),
          judge_(campaign, first_objective(campaign.info)),
          index_(trials) {
        for (const Trial& trial : trials) {
            const double value = judge_.value(trial, retimed_);
            if (std::isnan(best_) || judge_.cost(value) < judge_.cost(best_)) best_ = value;
        }
    }

    ModelLoss transfer(const Point& point) const {
        const Trial* trial = index_.find(point);
        if (trial == nullptr) return {};
        return {trial, judge_.ratio(best_, judge_.value(*trial, retimed_)) - 1};
    }

private:
    bool retimed_;
    Judge judge_;
    TrialIndex index_;
    double best_ = not_measured;
};

/// What one model measured: its portability final, or else its search, overruled by the final that it won in.
class ModelResults {
public:
    ModelResults(const Campaign& campaign, bool has_portability)
        : trials_(has_portability ? campaign.portability.entries : campaign.trials) {
        if (!has_portability && rank(campaign).basis == Basis::final) {
            rounds_.emplace_back(campaign, campaign.leaders.entries);
        }
        rounds_.emplace_back(campaign, trials_);
    }

    const std::vector<Trial>& trials() const { return trials_; }

    ModelLoss transfer(const std::optional<Point>& point) const {
        if (!point) return {};
        for (const TimedRound& round : rounds_) {
            if (const ModelLoss found = round.transfer(*point); found.trial != nullptr) return found;
        }
        return {};
    }

private:
    const std::vector<Trial>& trials_;
    std::vector<TimedRound> rounds_;
};

std::vector<PointTranslator> maps_from(const Campaign& origin, const Campaigns& models) {
    std::vector<PointTranslator> maps;
    for (const Campaign* model : models) maps.emplace_back(origin.info.parameters, model->info.parameters);
    return maps;
}

PortableRow portable_row(const Campaign& origin, const Point& point, const Campaigns& models,
                         const std::vector<ModelResults>& measured) {
    PortableRow row{values_at(origin.info.parameters, point), {}, 0};
    const std::vector<PointTranslator> maps = maps_from(origin, models);
    for (std::size_t k = 0; k < models.size(); ++k) {
        const double loss = row.transfers.emplace_back(measured[k].transfer(maps[k](point))).loss;
        if (std::isnan(loss) || loss > row.worst_loss) row.worst_loss = loss;
    }
    return row;
}

/// A configuration that is valid everywhere is among the first model's, so only those are tried.
const Trial* least_worst(const Campaigns& models, const std::vector<ModelResults>& measured) {
    const std::vector<PointTranslator> maps = maps_from(*models.front(), models);
    const Trial* choice = nullptr;
    double smallest = HUGE_VAL;
    for (const Trial& trial : measured.front().trials()) {
        double worst = 0;
        for (std::size_t k = 0; k < models.size() && worst < smallest; ++k) {
            const double loss = measured[k].transfer(maps[k](trial.point)).loss;
            worst = std::isnan(loss) ? HUGE_VAL : std::max(worst, loss);
        }
        if (worst < smallest) {
            smallest = worst;
            choice = &trial;
        }
    }
    return choice;
}

std::optional<Portability> portability_of(const Campaigns& group) {
    Portability result;
    std::vector<const Point*> winners;
    for (const Campaign* campaign : group) {
        const Ranking ranking = rank(*campaign);
        if (ranking.leaders.empty()) continue;
        result.models.push_back(campaign);
        winners.push_back(&ranking.leaders.front().trial->point);
    }
    const Campaigns& models = result.models;
    if (models.size() < 2) return std::nullopt;
    if (std::ranges::all_of(models, [](const Campaign* one) { return is_current(*one, one->portability); })) {
        result.basis = Basis::final;
    } else if (std::ranges::all_of(models, [](const Campaign* one) { return is_recorded(one->info); })) {
        result.basis = Basis::recorded;
    }
    std::vector<ModelResults> measured;
    measured.reserve(models.size());
    for (const Campaign* model : models) measured.emplace_back(*model, result.basis == Basis::final);
    for (std::size_t k = 0; k < models.size(); ++k) {
        result.winners.push_back(portable_row(*models[k], *winners[k], models, measured));
    }
    if (const Trial* choice = least_worst(models, measured)) {
        result.choice = portable_row(*models.front(), choice->point, models, measured);
    }
    return result;
}

}  // namespace

std::vector<Portability> portabilities(const Campaigns& campaigns) {
    std::vector<Portability> found;
    for (const Campaigns& group : by_problem(campaigns)) {
        if (group.size() < 2) continue;
        if (std::optional<Portability> one = portability_of(group)) found.push_back(std::move(*one));
    }
    return found;
}

}  // namespace tutti::detail
