#include "backends/cuda/ptx.h"

#include <algorithm>

namespace tutti::detail::cuda {

std::vector<std::string> grid_syncing_entries(std::string_view ptx, const std::vector<std::string>& entries) {
    // The driver puts the address of the grid's barrier in this register.
    constexpr std::string_view barrier = "%envreg1;";
    std::vector<std::string> found;
    for (std::size_t at = ptx.find(barrier); at != std::string_view::npos; at = ptx.find(barrier, at + 1)) {
        const std::size_t entry = ptx.rfind(".entry ", at);
        const std::size_t function = ptx.rfind(".func ", at);
        // Any entry may call a function that was not inlined.
        if (entry == std::string_view::npos || (function != std::string_view::npos && function > entry))
            return entries;
        const std::size_t start = ptx.find(' ', entry) + 1;
        const std::string name(ptx.substr(start, ptx.find_first_of("( \n", start) - start));
        if (std::ranges::count(entries, name) > std::ranges::count(found, name)) found.push_back(name);
    }
    return found;
}

}  // namespace tutti::detail::cuda
