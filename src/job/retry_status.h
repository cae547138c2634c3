#pragma once

#include <string>

#include "core/error.h"
#include "core/measurement.h"

namespace tutti::detail {

/// For the key `retry` and its flag. Throws InputError unless `name` is that of a failure.
Status status_to_retry(const std::string& name, const Origin& origin);

}  // namespace tutti::detail
