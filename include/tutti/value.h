#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace tutti {

/// The value of a parameter, a constant or a column.
using Value = std::variant<std::int64_t, double, bool, std::string>;
using Values = std::map<std::string, Value>;

}  // namespace tutti
