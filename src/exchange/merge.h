#pragma once

#include <string>

#include "store/results.h"

namespace tutti::detail {

/// Adds `other`, read from `path`, to `results` as if it had run afterwards. Campaigns with the same device
/// model and problem are joined. Throws an InputError that names what makes the two incompatible.
void merge_into(Results& results, Results other, const std::string& path);

}  // namespace tutti::detail
