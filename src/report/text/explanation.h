#pragma once

#include <string>
#include <vector>

#include "report/analysis/limits.h"
#include "report/analysis/range_edges.h"
#include "report/text/best.h"

namespace tutti::detail {

/// One of the configurations that are set side by side.
struct Rival {
    std::string label;  ///< "winner", "baseline", or its place, such as "#2".
    Entry entry;
    NamedValues facts;  ///< Its resources and its profile, as far as they are known.
    Load load;
};

/// All that `explain` tells of one campaign. It points into the standing.
struct Explanation {
    /// `runners_up` are shown beside the winner and the baseline, if the standing has that many.
    Explanation(const Results& results, const Standing& ranked, std::size_t runners_up);

    const Standing* standing;
    std::vector<Rival> rivals;  ///< The winner first. None without one.
    const Rival* baseline() const;
    std::vector<RangeEdge> edges;
    std::string driver;
};

/// What limits the winner, and what share of that limit it reaches. Empty if no profile tells.
std::string bound_text(const Explanation& explanation);
/// What the winner does otherwise than the baseline. Empty if nothing that was measured differs much.
std::string advantage_text(const Explanation& explanation);
/// Why a profile or its counters are missing, and the mend.
std::string missing_text(const Explanation& explanation);
/// Sentences, each after its label: those three, the edges, the peaks and the tools.
std::vector<Row> findings(const Explanation& explanation);
/// A column for each rival, and a row for each thing that is known of any.
std::vector<Row> rivals_table(const Explanation& explanation);

std::string explanation_text(const std::vector<Explanation>& explanations);
std::string explanation_json(const std::vector<Explanation>& explanations);

}  // namespace tutti::detail
