#pragma once

#include <optional>
#include <string>

#include "store/results.h"

namespace tutti::detail::exchange {

/// Whether a higher value of the quantity is better, judged by its name and by how it moves with time in the
/// campaign's rows. Nothing if that is in doubt.
std::optional<bool> is_higher_better(const Campaign& campaign, const std::string& name);

}  // namespace tutti::detail::exchange
