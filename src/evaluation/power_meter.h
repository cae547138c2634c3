#pragma once

#include <functional>
#include <optional>

namespace tutti::detail {

/// The mean power in watts while `work` is called again and again, for at least `seconds`.
/// An energy counter moves in steps, about ten a second, so the span runs from one step to another.
/// Nothing if the counter cannot be read or stands still.
std::optional<double> measure_power(const std::function<std::optional<double>()>& read_joules,
                                    const std::function<void()>& work, double seconds);

}  // namespace tutti::detail
