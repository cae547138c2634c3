#pragma once

#include "backends/traits.h"

namespace tutti::detail {

/// Takes from this process's environment what tutti's launcher put there, with which an MPI program would try
/// to join tutti's job. Then sets the variables, or removes those with an empty value.
void take_own_environment(const Variables& variables);

}  // namespace tutti::detail
