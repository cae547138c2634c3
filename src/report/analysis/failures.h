#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "store/results.h"

namespace tutti::detail {

using StatusCounts = std::array<std::uint64_t, status_count>;
StatusCounts count_statuses(const Campaign& campaign);
/// Those in the current space that no final has measured since.
std::uint64_t count_estimates(const Campaign& campaign);

/// The line of a message that says most: the first that reports an error, or else the first with text.
std::string_view headline(std::string_view message);

/// Failures with one status whose headlines differ only in their numbers.
struct FailureGroup {
    const Trial* example = nullptr;
    std::uint64_t count = 0;
};

/// The largest group first.
std::vector<FailureGroup> group_failures(const Campaign& campaign);

/// The entries that failed in a final or on an extra size, each configuration once.
std::vector<const Trial*> disqualified(const Campaign& campaign);

}  // namespace tutti::detail
