#pragma once

#include <string>
#include <vector>

#include "backends/shared_library.h"

namespace tutti::detail::hip {

/// Such as "libhiprtc", with the first of these major versions that loads. Throws if none does.
SharedLibrary load_from_rocm(const std::string& name, const std::vector<int>& versions = {7, 6});

/// "gfx90a", of "gfx90a:sramecc+:xnack-". Code for the bare target runs whatever the features' settings.
inline std::string bare_target(const std::string& target) { return target.substr(0, target.find(':')); }

}  // namespace tutti::detail::hip
