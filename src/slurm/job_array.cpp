#include "slurm/job_array.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "core/error.h"

namespace tutti::detail {

std::string for_task(std::string text, std::string_view task) {
    for (std::size_t at = text.find(task_mark); at != std::string::npos;
         at = text.find(task_mark, at + task.size())) {
        text.replace(at, task_mark.size(), task);
    }
    return text;
}

std::vector<std::uint32_t> parse_array_tasks(const std::string& text) {
    constexpr std::size_t most_tasks = 10'000;
    const auto require = [&](bool is_right) {
        if (is_right) return;
        throw InputError(
            fmt::format("--array takes numbers and ranges, as in 0-7, 1,3,8-12:2 or 0-99%4, not '{}'", text));
    };
    const char* next = text.data();
    const char* const end = next + text.size();
    const auto number = [&] {
        std::uint32_t value = 0;
        const auto parsed = std::from_chars(next, end, value);
        require(parsed.ec == std::errc());
        next = parsed.ptr;
        return value;
    };
    const auto skip = [&](char letter) {
        const bool is_there = next != end && *next == letter;
        if (is_there) ++next;
        return is_there;
    };

    std::set<std::uint32_t> tasks;
    do {
        const std::uint32_t first = number();
        const bool is_range = skip('-');
        const std::uint32_t last = is_range ? number() : first;
        const std::uint32_t step = is_range && skip(':') ? number() : 1;
        require(first <= last && step > 0);
        for (std::uint64_t task = first; task <= last; task += step) {
            tasks.insert(static_cast<std::uint32_t>(task));
            if (tasks.size() > most_tasks)
                throw InputError(fmt::format("--array takes at most {} tasks", most_tasks));
        }
    } while (skip(','));
    if (skip('%')) number();
    require(next == end);
    return {tasks.begin(), tasks.end()};
}

}  // namespace tutti::detail
