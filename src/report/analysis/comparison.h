#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "report/analysis/campaigns.h"
#include "report/analysis/gain.h"
#include "report/text/best.h"

namespace tutti::detail {

enum class NoiseVerdict : std::uint8_t { a_faster, b_faster, within_noise, unknown };

struct Difference {
    Entry a;
    Entry b;
    NoiseVerdict verdict = NoiseVerdict::unknown;

    double ratio() const { return b.time_ms / a.time_ms; }
};

struct ComparisonSettings {
    double threshold = least_difference;
    std::size_t top = 10;
};

struct Comparison {
    Standing a;
    Standing b;
    std::optional<Difference> winners;
    std::optional<Entry> a_winner_in_b;
    std::optional<Entry> b_winner_in_a;
    // The rest is about the configurations that both searches tried.
    std::array<std::uint64_t, 4> verdicts{};  ///< By NoiseVerdict.
    std::uint64_t fail_only_in_a = 0;
    std::uint64_t fail_only_in_b = 0;
    double median_ratio = not_measured;
    std::vector<Difference> largest;  ///< Leaves out those within the noise.
    std::string kernel_difference;
};

using CampaignPair = std::pair<const Campaign*, const Campaign*>;

/// Pairs by model and problem; by problem alone where each side has one model; or else the only two.
/// Warns of campaigns left over, and throws InputError if nothing pairs.
std::vector<CampaignPair> pair_campaigns(const Campaigns& a, const Campaigns& b);
/// "n is 10 in A and 20 in B", for the size and all constants, listed or not. Empty for the same problem.
std::string problem_difference(const CampaignRecord& a, const CampaignRecord& b);
/// Why two results are of different kernels. Empty for versions of one, and where too little is stored to
/// tell.
std::string kernel_difference(const Results& a, const Results& b);
Comparison compare(const Campaign& a, const Campaign& b, const ComparisonSettings& settings);

std::string comparison_text(const Comparison& comparison, const std::string& a_path,
                            const std::string& b_path);
std::string comparisons_json(const std::vector<Comparison>& comparisons);

}  // namespace tutti::detail
