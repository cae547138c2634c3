#pragma once

#include <vector>

#include "space/group.h"

namespace tutti::detail {

/// Splits the parameters into groups that no restriction links, and finds each group's valid combinations.
/// If the space is empty, so is one of the groups.
std::vector<Group> build_groups(const std::vector<Parameter>& parameters,
                                const std::vector<Expression>& restrictions, const Scope& scope);

}  // namespace tutti::detail
