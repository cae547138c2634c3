#pragma once

#include "job/document.h"
#include "job/job.h"

namespace tutti::detail {

/// Sets what a stage passes: the arguments and tensor maps that `names` lists or, if that is null, every
/// argument. `maps` is the kernel's table `tensor_maps`, or null. A map with an array's name takes that
/// array's place.
void read_passed_arguments(const Node* names, const Node* maps, const Job& job, Stage& stage);

/// The position in Job::arguments. `others` are further names that the user may have meant.
std::uint32_t argument_position(const Node& name, const Job& job, std::vector<std::string> others = {});

/// Refuses a tensor map that no `arguments` list in `lists` names, and that takes no array's place.
void refuse_unused_tensor_maps(const Node& maps, const std::vector<const Node*>& lists, const Job& job);

}  // namespace tutti::detail
