#pragma once

namespace tutti::detail {

/// Whether a launcher started this process as one of several ranks. If srun started several tasks and gave
/// them no way to find each other, the first throws InputError and the others exit.
bool has_other_ranks();

}  // namespace tutti::detail
