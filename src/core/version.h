#pragma once

#include <string>

namespace tutti::detail {

std::string version_number();
/// The commit that was built, with "-dirty" if files had changed; "unknown" if the sources did not say.
std::string source_commit();
/// "tutti 0.2.0, commit 1a2b3c4d5e6f"
std::string version_line();

}  // namespace tutti::detail
