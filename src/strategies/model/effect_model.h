#pragma once

#include <array>
#include <vector>

#include "space/space.h"

namespace tutti::detail {

/// Explains costs as a sum of one effect for each parameter, most of which are nothing. It holds one draw
/// from the posterior, which Gibbs sampling moves on: effects have a spike-and-slab prior, and the noise has
/// heavy tails, so that what no sum explains does little harm.
class EffectModel {
public:
    explicit EffectModel(const std::vector<Parameter>& parameters);

    /// The cost is finite. Past a limit, a result takes the place of a random earlier one.
    void add(const Point& point, double cost, Random& random);
    void resample(Random& random);

    /// How the cost at this value differs from that at the first, in the present draw.
    double effect(std::size_t parameter, std::uint32_t position) const;
    /// Of the positions with the least effect, a random one.
    std::uint32_t best_position(std::size_t parameter, Random& random) const;

private:
    /// The effect of reaching a position in a parameter's list.
    struct Step {
        std::uint32_t from = 0;
        std::vector<float> reached;  ///< 1 or 0, for each result.
        double size = 0;
    };
    static constexpr std::size_t scale_count = 5;

    std::vector<double> targets() const;
    void start_sweep(const std::vector<double>& targets, double spread, Random& random);
    /// Returns the scale that it drew; 0 is the spike.
    std::size_t resample_step(Step& step, double spread, Random& random);

    std::vector<std::vector<Step>> steps_;  ///< By parameter.
    std::vector<std::uint32_t> value_counts_;
    std::vector<double> costs_;
    std::vector<double> residuals_;
    std::vector<double> weights_;
    double total_weight_ = 0;
    double noise_ = 0;  ///< A variance.
    std::array<double, scale_count> scale_shares_{};
};

}  // namespace tutti::detail
