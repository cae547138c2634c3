#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::detail {

inline constexpr std::string_view task_mark = "%a";

/// `text` with `task` in place of each %a.
std::string for_task(std::string text, std::string_view task);

/// The numbers, in order, that sbatch's --array takes from a text such as "0-6:2,9%4". Throws InputError.
std::vector<std::uint32_t> parse_array_tasks(const std::string& text);

}  // namespace tutti::detail
