#pragma once

#include "backends/guest.h"

namespace tutti::detail {

std::unique_ptr<Guest> open_cuda_guest(void* stream);

}  // namespace tutti::detail
