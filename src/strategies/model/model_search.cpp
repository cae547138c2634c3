#include "strategies/model/model_search.h"

#include <algorithm>
#include <numeric>

#include "strategies/common/moves.h"

namespace tutti::detail {
namespace {

// What the model is given once there are more results than it can hold.
constexpr std::size_t modelled_leaders = 112;
constexpr std::size_t modelled_recent = 72;
constexpr std::size_t modelled_results = 256;
constexpr std::size_t modelled_in_flight = 64;

constexpr std::size_t random_candidates = 640;
constexpr std::size_t most_choices_per_call = 16;

Covariance expected_covariance(const Encoding& encoding, const ModelSettings& settings) {
    Covariance covariance{settings.shape, encoding.expected_weights()};
    if (settings.length_scale) {
        std::ranges::fill(covariance.weights, static_cast<float>(std::pow(*settings.length_scale, -2)));
    }
    return covariance;
}

std::vector<Index> latin_hypercube(const Space& space, std::size_t count, Random& random) {
    std::vector<Position> positions(count, Position(space.parameters().size()));
    std::vector<double> strata(count);
    std::iota(strata.begin(), strata.end(), 0.0);
    for (const std::size_t axis : axes_of(space)) {
        std::ranges::shuffle(strata, random);
        for (std::size_t i = 0; i < count; ++i)
            positions[i][axis] = (strata[i] + uniform(random)) / static_cast<double>(count);
    }
    std::vector<Index> sample;
    sample.reserve(count);
    for (const Position& position : positions) sample.push_back(snap(space, position, random));
    return sample;
}

class ModelSearch final : public Strategy {
public:
    ModelSearch(const StrategySetup& setup, const ModelSettings& settings)
        : space_(setup.space),
          settings_(settings),
          random_(setup.seed),
          history_(space_),
          priors_(space_, random_()),
          encoding_(space_.parameters(), settings.style),
          covariance_(expected_covariance(encoding_, settings)),
          transfer_(encoding_, covariance_),
          surrogate_(space_, history_, encoding_, transfer_, settings.acquisition) {
        if (settings.latin_hypercube && space_.size() > 0)
            first_sample_ = latin_hypercube(space_, settings.first_sample, random_);
    }

    Proposal ask(std::size_t wanted) override {
        if (history_.exhausted()) return {{}, true};
        if (wanted == 0) return {};
        const std::optional<std::size_t> learned = transfer_.learn_one(priors_);
        const bool modelled = has_enough_to_model();
        if (modelled) {
            wanted = std::min(wanted, most_choices_per_call);
            refresh_model(learned);
        } else if (learned) {
            wanted = 1;  // The next call may have a model.
        } else if (settings_.most_blind_trials) {
            wanted = std::min(wanted, *settings_.most_blind_trials - started());
        }
        Proposal proposal;
        while (proposal.candidates.size() < wanted && !history_.exhausted()) {
            proposal.candidates.push_back(choose(modelled));
            claim(proposal.candidates.back());
            if (modelled && (!surrogate_.has_room() || surrogate_.affordable_candidates() == 0)) break;
        }
        return proposal;
    }

    void tell_effort(Index index, double seconds) override {
        if (settings_.weighs_effort) history_.note_effort(index, seconds);
    }

    bool preview(Index index, Cost cost) override {
        if (history_.cost(index)) return false;
        tell(index, cost);
        previewed_.insert(index);
        return true;
    }

    void tell(Index index, Cost cost) override {
        if (previewed_.erase(index) > 0 && !cost) {
            history_.refute(index);
            std::erase_if(leaders_, [&](const Scored& leader) { return leader.index == index; });
            has_news_ = true;
        }
        claim(index);
        if (!history_.finish(index, cost)) return;
        // Results mostly belong to recent proposals.
        in_flight_.erase(std::prev(std::find(in_flight_.rbegin(), in_flight_.rend(), index).base()));
        keep_best(leaders_, history_.results().back(), modelled_leaders);
        has_news_ = true;
    }

    void claim(Index index) override {
        if (!history_.start(index)) return;
        in_flight_.push_back(index);
        if (surrogate_.is_ready()) surrogate_.add_trial(index);
    }

    void tell_prior(std::uint32_t source, const NamedValues& configuration, Cost cost) override {
        priors_.tell(source, configuration, cost);
    }

private:
    std::size_t started() const { return history_.results().size() + in_flight_.size(); }

    bool has_enough_to_model() const {
        if (surrogate_.is_ready()) return true;
        if (settings_.most_blind_trials && started() >= *settings_.most_blind_trials) return true;
        if (history_.results().size() >= settings_.first_sample && !leaders_.empty()) return true;
        return transfer_.guesses() > 0 && !transfer_.has_more_to_learn(priors_);
    }

    void refresh_model(std::optional<std::size_t> changed_guess) {
        surrogate_.renew_allowance();
        const std::size_t results = history_.results().size();
        const std::size_t interval = std::clamp<std::size_t>(results_at_rebuild_ / 8, 2, 48);
        if (changed_guess || !surrogate_.is_ready() || !surrogate_.has_room() ||
            results >= results_at_rebuild_ + interval) {
            rebuild_model(changed_guess);
        } else if (has_news_) {
            surrogate_.update_targets();
            if (!leaders_.empty()) surrogate_.add_neighbours(leaders_.begin()->index, random_);
        }
        has_news_ = false;
        fill_pool();
    }

    void rebuild_model(std::optional<std::size_t> changed_guess) {
        surrogate_.reset(trials_to_model(), changed_guess);
        const Covariance expected = transfer_.expected_covariance();
        if (settings_.length_scale || covariance_.guesses != expected.guesses) covariance_ = expected;
        if (!settings_.length_scale && history_.results().size() > results_at_rebuild_)
            covariance_ = surrogate_.fit(covariance_, expected);
        results_at_rebuild_ = history_.results().size();
        surrogate_.predict(covariance_);

        waiting_candidates_ = transfer_.favourites();
        for (std::size_t i = 0; i < random_candidates; ++i)
            waiting_candidates_.push_back(history_.draw(random_));
        std::ranges::shuffle(waiting_candidates_, random_);
        auto leader = leaders_.begin();
        for (int i = 0; i < 4 && leader != leaders_.end(); ++i) {
            if (i == 0 || surrogate_.affordable_candidates() > 0)
                surrogate_.add_neighbours((leader++)->index, random_);
        }
    }

    /// A large model takes its new candidates over several calls.
    void fill_pool() {
        const std::size_t count =
            std::min(waiting_candidates_.size(), 32 + surrogate_.affordable_candidates() * 3 / 4);
        surrogate_.add_candidates(
            {waiting_candidates_.end() - static_cast<std::ptrdiff_t>(count), waiting_candidates_.end()});
        waiting_candidates_.resize(waiting_candidates_.size() - count);
    }

    std::vector<Index> trials_to_model() {
        const std::vector<Scored>& results = history_.results();
        const bool all_fit = results.size() <= modelled_results;
        std::set<Index> chosen;
        for (std::size_t i = all_fit ? 0 : results.size() - modelled_recent; i < results.size(); ++i)
            chosen.insert(results[i].index);
        for (const Scored& leader : leaders_) chosen.insert(leader.index);
        while (!all_fit && chosen.size() < modelled_results)
            chosen.insert(results[below(results.size(), random_)].index);
        const auto pending = static_cast<std::ptrdiff_t>(std::min(in_flight_.size(), modelled_in_flight));
        chosen.insert(in_flight_.end() - pending, in_flight_.end());
        return {chosen.begin(), chosen.end()};
    }

    Index choose(bool modelled) {
        // However many sources there are, they get at most every second turn from the model.
        if (!modelled || history_.untried_count() % 2 == 0) {
            if (const std::optional<Index> index = priors_.suggest(); index && history_.untried(*index))
                return *index;
        }
        if (modelled) {
            if (const std::optional<Index> index = surrogate_.choose(random_)) return *index;
        }
        while (!first_sample_.empty()) {
            const Index index = first_sample_.back();
            first_sample_.pop_back();
            if (history_.untried(index)) return index;
        }
        return history_.draw(random_);
    }

    Space space_;
    ModelSettings settings_;
    Random random_;
    History history_;
    Priors priors_;
    Encoding encoding_;
    Covariance covariance_;
    Transfer transfer_;
    Surrogate surrogate_;
    std::vector<Index> first_sample_;
    std::vector<Index> waiting_candidates_;  ///< Candidates that are not in the pool yet.
    std::vector<Index> in_flight_;           ///< The oldest first.
    std::set<Index> previewed_;              ///< Their results are not confirmed yet.
    std::set<Scored> leaders_;
    std::size_t results_at_rebuild_ = 0;
    bool has_news_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_model_search(const StrategySetup& setup, const ModelSettings& settings) {
    return std::make_unique<ModelSearch>(setup, settings);
}

}  // namespace tutti::detail
