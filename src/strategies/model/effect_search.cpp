#include "strategies/model/effect_search.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "strategies/common/history.h"
#include "strategies/common/moves.h"
#include "strategies/common/priors.h"
#include "strategies/model/effect_model.h"

namespace tutti::detail {
namespace {

/// How far a proposal goes from its leader. Long strides teach the model most, and short ones keep what only
/// a combination of values achieves.
struct Stride {
    double explores;  ///< The chance to change a parameter that seems not to matter.
    double follows;   ///< The chance to make a change that the model expects to gain.
};
constexpr std::array strides{Stride{0.5, 1}, Stride{0.2, 1}, Stride{0.05, 0.5}, Stride{0.01, 0.2}};
constexpr std::size_t effect_leaders = 3;
constexpr std::size_t most_proposals_per_call = 8;

class EffectSearch final : public Strategy {
public:
    explicit EffectSearch(const StrategySetup& setup)
        : space_(setup.space),
          random_(setup.seed),
          history_(space_),
          priors_(space_, random_()),
          model_(space_.parameters()),
          axes_(axes_of(space_)) {
        for (const Parameter& parameter : space_.parameters())
            has_worked_.emplace_back(parameter.values.size());
        stride_weights_.fill(1);
    }

    Proposal ask(std::size_t wanted) override {
        if (history_.exhausted()) return {{}, true};
        Proposal proposal;
        while (proposal.candidates.size() < std::min(wanted, most_proposals_per_call) &&
               !history_.exhausted()) {
            const Index index = choose();
            if (history_.start(index)) proposal.candidates.push_back(index);
        }
        return proposal;
    }

    void tell(Index index, Cost cost) override {
        if (!history_.finish(index, cost)) return;
        const Scored& result = history_.results().back();
        const bool has_worked = result.cost != failed_cost;
        const Point point = space_.point(index);
        if (const auto stride = strides_in_flight_.extract(index); !stride.empty()) {
            double& weight = stride_weights_[stride.mapped()];
            weight = 0.8 * weight + 0.2 * (has_worked ? 1 : 0.05);
        }
        if (!leaders_.empty()) adjust_daring(point, has_worked);
        if (!has_worked) return;
        for (const std::size_t axis : axes_) has_worked_[axis][point[axis]] = true;
        keep_best(leaders_, result, effect_leaders);
        model_.add(point, result.cost, random_);
    }

    void claim(Index index) override { history_.start(index); }

    void tell_prior(std::uint32_t source, const NamedValues& configuration, Cost cost) override {
        priors_.tell(source, configuration, cost);
    }

private:
    struct Change {
        std::size_t axis;
        std::uint32_t position;
        double gain;
    };

    /// Among hundreds of flags a few break the program, so values that have never worked are tried in smaller
    /// groups after a failure.
    void adjust_daring(const Point& point, bool has_worked) {
        const bool dared =
            std::ranges::any_of(axes_, [&](std::size_t axis) { return !has_worked_[axis][point[axis]]; });
        const double factor = dared ? (has_worked ? 1.6 : 0.6) : 1.02;
        daring_ = std::clamp(daring_ * factor, 1e-3, 1.0);
    }

    Index choose() {
        if (const std::optional<Index> index = priors_.suggest(); index && history_.untried(*index))
            return *index;
        if (leaders_.empty()) return history_.draw(random_);
        model_.resample(random_);
        for (int attempt = 0; attempt < 8; ++attempt) {
            const std::size_t stride = std::discrete_distribution<std::size_t>(
                stride_weights_.begin(), stride_weights_.end())(random_);
            const auto place = std::min(below(leaders_.size(), random_), below(leaders_.size(), random_));
            const Point leader = space_.point(std::next(leaders_.begin(), static_cast<int>(place))->index);
            const std::optional<Index> index =
                space_.find(changed(leader, changes_to(leader, strides[stride])));
            if (!index || !history_.untried(*index)) continue;
            strides_in_flight_[*index] = stride;
            return *index;
        }
        // Restrictions may tie parameters so that none can change alone.
        const Index near = mutate(space_, leaders_.begin()->index, 2 + below(8, random_), random_);
        return history_.untried(near) ? near : history_.draw(random_);
    }

    /// Those that gain most come first.
    std::vector<Change> changes_to(const Point& leader, const Stride& stride) {
        std::vector<Change> changes;
        for (const std::size_t axis : axes_) {
            const std::uint32_t own = leader[axis];
            std::uint32_t position = model_.best_position(axis, random_);
            double gain = model_.effect(axis, own) - model_.effect(axis, position);
            if (gain <= 0) {
                const std::size_t count = has_worked_[axis].size();
                position = (own + 1 + below(count - 1, random_)) % count;
                gain = model_.effect(axis, own) - model_.effect(axis, position);
            }
            const double chance = gain > 0 ? stride.follows : gain == 0 ? stride.explores : 0;
            if (uniform(random_) < chance * (has_worked_[axis][position] ? 1 : daring_))
                changes.push_back({axis, position, gain});
        }
        std::ranges::shuffle(changes, random_);
        std::ranges::stable_sort(changes, std::greater(), &Change::gain);
        return changes;
    }

    /// With as many of the changes as the restrictions allow.
    Point changed(Point point, std::vector<Change> changes) const {
        Point whole = point;
        for (const Change& change : changes) whole[change.axis] = change.position;
        if (space_.allows(whole)) return whole;
        // First values tend to mean "off", which makes room under a limit.
        std::stable_partition(changes.begin(), changes.end(),
                              [](const Change& change) { return change.position == 0; });
        for (int pass = 0; pass < 2; ++pass) {
            for (const Change& change : changes) {
                const std::uint32_t before = std::exchange(point[change.axis], change.position);
                if (before != change.position && !space_.allows(point)) point[change.axis] = before;
            }
        }
        return point;
    }

    Space space_;
    Random random_;
    History history_;
    Priors priors_;
    EffectModel model_;
    std::vector<std::size_t> axes_;
    std::set<Scored> leaders_;
    std::vector<std::vector<bool>> has_worked_;  ///< By parameter and position.
    double daring_ = 1;                          ///< Scales the chance of a value that has never worked.
    std::array<double, strides.size()> stride_weights_{};
    std::unordered_map<Index, std::size_t> strides_in_flight_;
};

}  // namespace

std::unique_ptr<Strategy> make_effect_search(const StrategySetup& setup) {
    return std::make_unique<EffectSearch>(setup);
}

}  // namespace tutti::detail
