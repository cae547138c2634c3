#pragma once

#include <cstdint>
#include <memory>

#include "protocol/link.h"

namespace tutti::detail {

/// A link between the ranks of a communicator, given as MPI_Comm_c2f returns it. All of them must call this.
/// It works on a duplicate, so its messages never meet the caller's or an earlier run's.
std::unique_ptr<Link> link_over(std::int64_t communicator);

}  // namespace tutti::detail
