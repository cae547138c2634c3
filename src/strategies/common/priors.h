#pragma once

#include <map>
#include <optional>
#include <vector>

#include "strategies/common/history.h"

namespace tutti::detail {

/// Results from elsewhere. Of each source it keeps the best and a uniform sample of the others.
class Priors {
public:
    static constexpr std::size_t results_kept = 224;

    struct Result {
        double cost;
        NamedValues configuration;
        bool suggested = false;
    };
    struct Source {
        std::vector<Result> best;  ///< The best first.
        std::vector<Result> others;
        std::size_t told = 0;
        std::size_t suggestions = 0;
    };

    Priors(Space space, std::uint64_t seed) : space_(std::move(space)), random_(seed) {}

    /// A result that names none of the space's parameters says nothing, and is dropped.
    void tell(std::uint32_t source, const NamedValues& configuration, Cost cost);
    const std::map<std::uint32_t, Source>& sources() const { return sources_; }

    /// The valid configuration most like this one. Parameters that it lacks are drawn at random.
    Index counterpart(const NamedValues& configuration);
    /// A source's best configuration, if it was not suggested before. Sources take turns, and as each
    /// improves it earns further turns ever more slowly.
    std::optional<Index> suggest();

private:
    Space space_;
    Random random_;
    std::map<std::uint32_t, Source> sources_;
};

}  // namespace tutti::detail
