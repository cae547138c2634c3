#include "coordinator/compiling/memory_slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace tutti::detail {

void fit_slots_to_memory(const std::vector<Hello>& hellos, Binding& binding) {
    // What is set aside for each compiler, and for each rank with its device process.
    constexpr std::uint64_t share = std::uint64_t{512} << 20;
    std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> groups;
    for (std::size_t rank = 0; rank < hellos.size(); ++rank) {
        if (hellos[rank].memory.bytes > 0)
            groups[{hellos[rank].host, hellos[rank].memory.group}].push_back(rank);
    }
    const auto slots_of = [&](std::size_t rank) { return binding.ranks[rank].compile_slots; };
    bool has_warned = false;
    for (const auto& [group, ranks] : groups) {
        const std::uint64_t bytes = hellos[ranks.front()].memory.bytes;
        std::uint64_t wanted = 0;
        for (const std::size_t rank : ranks) wanted += slots_of(rank);
        const std::uint64_t allowed = std::max<std::uint64_t>(bytes / share, 2 * ranks.size()) - ranks.size();
        if (wanted <= allowed) continue;
        for (std::uint64_t left = wanted; left > allowed; --left)
            --binding.ranks[std::ranges::max(ranks, {}, slots_of)].compile_slots;
        if (std::exchange(has_warned, true)) continue;
        binding.warnings.push_back(
            fmt::format("{} compiles on {} of its {} cores, since the job may use only {} MB there; for all, "
                        "ask for {} MB "
                        "(--mem)",
                        group.first, allowed, wanted, bytes >> 20, (wanted + ranks.size()) * share >> 20));
    }
}

}  // namespace tutti::detail
