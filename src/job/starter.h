#pragma once

#include <string>
#include <string_view>

namespace tutti::detail {

/// A job for a function in the file `source`, with sizes guessed from its signature, to be saved as
/// `destination`. An empty `function` means the first kernel.
std::string starter_job(const std::string& source, const std::string& function,
                        const std::string& destination);

/// The extensions that it reads: ".cu, .py, .cl, .c, .cpp or .f90".
std::string starter_extensions(std::string_view conjunction);

}  // namespace tutti::detail
