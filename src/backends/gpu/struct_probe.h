#pragma once

#include <vector>

#include "backends/inspection.h"

namespace tutti::detail::gpu {

/// See Inspector.
void ask_about_structs(Program& probe, const std::vector<StructQuestion>& questions);
std::vector<TakenStruct> read_structs(const Binary& probe);

}  // namespace tutti::detail::gpu
