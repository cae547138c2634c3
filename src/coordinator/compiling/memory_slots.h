#pragma once

#include "coordinator/ranks/binding.h"

namespace tutti::detail {

/// Lowers the compile slots of ranks that share too little memory for them, with a warning. Each keeps one.
void fit_slots_to_memory(const std::vector<Hello>& hellos, Binding& binding);

}  // namespace tutti::detail
