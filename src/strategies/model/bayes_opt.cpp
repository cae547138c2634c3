#include "strategies/factories.h"
#include "strategies/model/model_search.h"

namespace tutti::detail {
namespace {

/// The probability of a gain above a small margin rises with this.
float likely_improvement(float gain, float deviation) { return (gain - 0.01F) / deviation; }

float confidence_bound(float gain, float deviation) { return gain + 2 * deviation; }

}  // namespace

/// The textbook method: a fixed covariance on the places of values in their lists.
std::unique_ptr<Strategy> make_bayes_opt(const StrategySetup& setup, StrategyOptions& options) {
    ModelSettings settings{Encoding::Style::positions};
    const std::string shape = options.choice("covariancekernel", {"matern32", "matern52", "rbf"});
    if (shape == "matern32") settings.shape = Covariance::Shape::matern32;
    if (shape == "matern52") settings.shape = Covariance::Shape::matern52;
    if (shape == "rbf") settings.shape = Covariance::Shape::rbf;
    settings.length_scale = options.number("covariancelengthscale", 1.5, 0.01, 100);
    const std::string method = options.choice("method", {"ei", "poi", "lcb"});
    if (method == "poi") settings.acquisition = likely_improvement;
    if (method == "lcb") settings.acquisition = confidence_bound;
    settings.latin_hypercube = options.choice("samplingmethod", {"lhs", "random"}) == "lhs";
    settings.first_sample = options.count("popsize", 20, 1, 1000);
    settings.most_blind_trials.reset();
    return make_model_search(setup, settings);
}

}  // namespace tutti::detail
