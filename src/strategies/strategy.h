#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "space/space.h"

namespace tutti::detail {

/// No candidates and not done means "wait": ask again after a result, or a little later.
struct Proposal {
    std::vector<Index> candidates;
    bool done = false;
};

/// Lower is better, and any sign is possible. Nothing means that the configuration failed.
using Cost = std::optional<double>;

/// Chooses what to try. It never owns the loop, and budgets are not its business.
class Strategy {
public:
    virtual ~Strategy() = default;

    /// At most `wanted` valid configurations, none proposed, claimed or told before. Returns promptly.
    virtual Proposal ask(std::size_t wanted) = 0;
    /// In any order. The configuration need not be one it proposed: it may be a stored result.
    virtual void tell(Index index, Cost cost) = 0;
    /// Someone else, such as the baseline or a starting point, is trying this; a `tell` will follow.
    virtual void claim(Index index) = 0;
    /// Before its `tell`: how long the trial kept a compiler and a device busy.
    virtual void tell_effort(Index /*index*/, double /*seconds*/) {}
    /// What a trial in flight will probably give; its `tell` may differ. False if the strategy ignores it.
    virtual bool preview(Index /*index*/, Cost /*cost*/) { return false; }
    /// A result from another device, size or version, numbered by `source`. It may come at any time, lack
    /// parameters or lie outside the space, and its scale is its source's own.
    virtual void tell_prior(std::uint32_t /*source*/, const NamedValues& /*configuration*/, Cost /*cost*/) {}
    /// False if results do not change what it proposes, so that asking far ahead loses nothing.
    virtual bool learns() const { return true; }
};

struct StrategySetup {
    std::string name;
    Space space;
    std::uint64_t seed = 1;
    std::optional<std::uint64_t> evaluations;  ///< The budget, if it is known as a count.
    bool has_budget = false;                   ///< Of any kind. Without one, `auto` tries the whole space.
    bool saves_time = false;                   ///< Seconds count, and not only evaluations.
    NamedValues options;
    std::vector<std::string> command;  ///< For `external`, run in `folder`.
    std::string folder;
    Origin origin;
    /// The clock stands still during `ask`, so `external` waits for its program. A seed then decides
    /// everything.
    bool may_block = false;
};

/// Throws InputError for an unknown name or option.
std::unique_ptr<Strategy> make_strategy(const StrategySetup& setup);
std::vector<std::string> strategy_names();

}  // namespace tutti::detail
