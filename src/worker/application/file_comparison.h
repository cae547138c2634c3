#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tutti::detail {

/// Where a file first differs from the right one; nothing if it does not. Without a tolerance every byte
/// counts. With one, it is compared word by word, and numbers as numbers.
std::optional<std::string> file_difference(std::string_view written, std::string_view right, double rtol,
                                           double atol);

}  // namespace tutti::detail
