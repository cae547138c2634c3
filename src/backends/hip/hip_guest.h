#pragma once

#include "backends/guest.h"

namespace tutti::detail::hip {

std::unique_ptr<Guest> open_hip_guest(void* stream);

}  // namespace tutti::detail::hip
