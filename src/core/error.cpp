#include "core/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <system_error>
#include <utility>

namespace tutti::detail {
namespace {

thread_local WarningScope* innermost_scope = nullptr;

/// The edit distance from `a` to each start of `b`, the shortest first.
std::vector<std::size_t> edit_distances(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row;
}

}  // namespace

void fail_at(const Origin& origin, std::string_view cause) {
    if (origin.file.empty()) throw InputError(std::string(cause));
    if (origin.line == 0) throw InputError(fmt::format("{}: {}", origin.file, cause));
    throw InputError(fmt::format("{}:{}: {}", origin.file, origin.line, cause));
}

void fail_with_errno(const std::string& action) {
    throw std::system_error(errno, std::generic_category(), action);
}

void warn(std::string_view message) {
    WarningScope* const scope = innermost_scope;
    if (scope == nullptr) return;
    // Its destructor makes `scope` the innermost again, even if the listener throws.
    const WarningScope while_listening({});
    innermost_scope = scope->outer_;
    if (scope->listener_) scope->listener_(message);
}

WarningScope::WarningScope(std::function<void(std::string_view)> listener)
    : listener_(std::move(listener)), outer_(std::exchange(innermost_scope, this)) {}

WarningScope::~WarningScope() { innermost_scope = outer_; }

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
    if (known.empty()) return "";
    name = name.substr(0, 100);
    const auto nearest = std::ranges::min_element(known, {}, [&](const std::string& candidate) {
        // Leaving off a name's whole end counts as one slip.
        const std::vector<std::size_t> distances = edit_distances(name, candidate);
        return std::pair(std::min(distances.back(), std::ranges::min(distances) + 1), distances.back());
    });
    return fmt::format("; did you mean '{}'?", *nearest);
}

}  // namespace tutti::detail
