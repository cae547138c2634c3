#pragma once

#include "slurm/batch.h"
#include "slurm/node_group.h"

namespace tutti::detail {

/// Applies the site's file of defaults and then the user's. Throws InputError with file and line.
void read_submit_defaults(Batch& batch, NodeGroup& group);

}  // namespace tutti::detail
