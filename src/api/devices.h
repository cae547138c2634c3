#pragma once

#include "protocol/messages.h"
#include "tutti/tune.h"

namespace tutti::detail {

/// Throws InputError for an unknown backend.
DeviceFilter filter_of(const Devices& devices);

}  // namespace tutti::detail
