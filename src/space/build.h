#pragma once

#include <vector>

#include "space/group.h"
#include "space/loose_group.h"

namespace tutti::detail {

struct GroupList {
    std::vector<Group> listed;
    std::vector<LooseGroup> loose;
};

/// Splits the parameters into groups that no restriction links, and finds each group's valid combinations.
/// If the space is empty, so is one of the groups.
GroupList build_groups(const std::vector<Parameter>& parameters, const std::vector<Expression>& restrictions,
                       const Scope& scope);

}  // namespace tutti::detail
