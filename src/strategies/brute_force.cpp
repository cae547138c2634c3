#include <unordered_set>

#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// The whole space in order. It remembers only what others took ahead of it.
class BruteForce final : public Strategy {
public:
    explicit BruteForce(Index size) : size_(size) {}

    Proposal ask(std::size_t wanted) override {
        Proposal proposal;
        for (; next_ < size_ && proposal.candidates.size() < wanted; ++next_) {
            if (taken_ahead_.erase(next_) == 0) proposal.candidates.push_back(next_);
        }
        proposal.done = proposal.candidates.empty() && next_ == size_;
        return proposal;
    }
    void tell(Index index, Cost /*cost*/) override { claim(index); }
    void claim(Index index) override {
        if (index == next_) {
            taken_ahead_.erase(next_++);
        } else if (index > next_) {
            taken_ahead_.insert(index);
        }
    }
    bool learns() const override { return false; }

private:
    Index size_;
    Index next_ = 0;
    std::unordered_set<Index> taken_ahead_;
};

}  // namespace

std::unique_ptr<Strategy> make_brute_force(const StrategySetup& setup, StrategyOptions& /*options*/) {
    if (setup.space.is_vast()) {
        fail_at(setup.origin,
                "the space has too many configurations for brute_force to go through in order; "
                "use the strategy auto or random_sample");
    }
    return std::make_unique<BruteForce>(setup.space.size());
}

}  // namespace tutti::detail
