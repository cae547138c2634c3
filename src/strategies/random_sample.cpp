#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// Uniform draws without repeats. Stored and claimed configurations count towards the sample.
class RandomSample final : public Strategy {
public:
    RandomSample(const StrategySetup& setup, Index sample_size)
        : order_(setup.space, setup.seed), sample_size_(sample_size) {}

    Proposal ask(std::size_t wanted) override {
        Proposal proposal;
        while (proposal.candidates.size() < wanted && taken_.size() < sample_size_) {
            const std::optional<Index> drawn = order_.next();
            if (!drawn) {
                sample_size_ = taken_.size();
                break;
            }
            if (taken_.insert(*drawn).second) proposal.candidates.push_back(*drawn);
        }
        proposal.done = proposal.candidates.empty() && taken_.size() >= sample_size_;
        return proposal;
    }
    void tell(Index index, Cost /*cost*/) override { claim(index); }
    void claim(Index index) override { taken_.insert(index); }
    bool learns() const override { return false; }

private:
    Shuffle order_;
    Index sample_size_;
    std::unordered_set<Index> taken_;
};

}  // namespace

std::unique_ptr<Strategy> make_random_sample(const StrategySetup& setup, StrategyOptions& options) {
    const double fraction = options.number("fraction", setup.has_budget ? 1 : 0.1, 0, 1);
    if (fraction == 0) options.reject("fraction", "must be above 0");
    const auto size = static_cast<double>(setup.space.size());
    // 0.07 * 100 is a little above 7.
    const double wanted = std::ceil(fraction * size * (1 - 1e-15));
    return std::make_unique<RandomSample>(
        setup, fraction == 1 || wanted >= size ? setup.space.size() : static_cast<Index>(wanted));
}

}  // namespace tutti::detail
