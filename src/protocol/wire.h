#pragma once

#include <string>
#include <variant>

#include "protocol/messages.h"

namespace tutti::detail {

using AnyMessage = std::variant<ToWorker, ToCoordinator>;

std::string encode(const AnyMessage& message);
AnyMessage decode(std::string bytes);

}  // namespace tutti::detail
