#pragma once

#include "backends/guest.h"

namespace tutti::detail {

std::unique_ptr<Guest> open_opencl_guest(void* queue);

}  // namespace tutti::detail
