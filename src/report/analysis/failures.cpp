#include "report/analysis/failures.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "store/outside_rows.h"

namespace tutti::detail {
namespace {

/// The text with each word that starts with a digit, such as 0x1f00 or 2.5e-3, replaced by '#'.
std::string without_numbers(std::string_view text) {
    std::string pattern;
    bool in_word = false;
    bool in_number = false;
    for (const char character : text) {
        const bool digit = character >= '0' && character <= '9';
        const bool wordy = std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
        if (character == '-' || (in_number && (wordy || character == '.' || character == '+'))) continue;
        in_number = digit && !in_word;
        in_word = wordy;
        pattern += in_number ? '#' : character;
    }
    return pattern;
}

}  // namespace

std::uint64_t count_estimates(const Campaign& campaign) {
    const OutsideRows is_outside(campaign.info);
    return std::ranges::count_if(campaign.trials, [&](const Trial& trial) {
        return trial.measurement.estimate && !is_outside(trial) &&
               std::ranges::count(campaign.leaders.entries, trial.point, &Trial::point) == 0;
    });
}

StatusCounts count_statuses(const Campaign& campaign) {
    StatusCounts counts{};
    for (const Trial& trial : campaign.trials)
        ++counts.at(static_cast<std::size_t>(trial.measurement.status));
    return counts;
}

std::string_view headline(std::string_view message) {
    std::size_t inside = message.find("error");
    if (inside == std::string_view::npos) inside = message.find_first_not_of(" \t\r\n");
    if (inside == std::string_view::npos) return {};
    const std::size_t start = message.rfind('\n', inside) + 1;
    return message.substr(start, message.find_first_of("\r\n", inside) - start);
}

std::vector<FailureGroup> group_failures(const Campaign& campaign) {
    std::vector<FailureGroup> groups;
    std::unordered_map<std::string, std::size_t> positions;
    for (const Trial& trial : campaign.trials) {
        if (trial.measurement.status == Status::ok) continue;
        std::string key = without_numbers(headline(trial.measurement.message));
        key += name_of(trial.measurement.status);
        const auto [position, is_new] = positions.try_emplace(std::move(key), groups.size());
        if (is_new) groups.push_back({&trial, 0});
        ++groups[position->second].count;
    }
    std::ranges::stable_sort(groups, std::greater<>(), &FailureGroup::count);
    return groups;
}

std::vector<const Trial*> disqualified(const Campaign& campaign) {
    std::vector<const Trial*> found;
    for (const Final* final : {&campaign.leaders, &campaign.portability}) {
        for (const Trial& trial : final->entries) {
            const auto same = [&](const Trial* known) { return known->point == trial.point; };
            if (trial.measurement.status != Status::ok && std::ranges::none_of(found, same))
                found.push_back(&trial);
        }
    }
    return found;
}

}  // namespace tutti::detail
