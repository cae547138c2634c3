#pragma once

#include <string>

namespace tutti::detail {

/// Reorders a compiler's message, which may start with warnings, include chains or instantiations: first the
/// first error, then what led to it, then the later errors, and then the earlier warnings.
std::string with_first_error_on_top(const std::string& message);

/// Its first lines, since results keep each message.
std::string shortened_diagnostic(std::string message);

}  // namespace tutti::detail
